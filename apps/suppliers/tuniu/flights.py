from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from apps.core.money import to_fen
from apps.places.vocabulary import Cabin
from apps.suppliers.interface import Passenger, SupplierOrder
from apps.suppliers.offers import Ticket
from apps.suppliers.tuniu import reading, travellers
from apps.suppliers.tuniu.client import Service, Stale
from apps.suppliers.tuniu.quota import Need
from apps.suppliers.tuniu.reading import CODE, text, yuan

SEARCH, DETAIL, ORDER, CANCEL = "searchLowestPriceFlight", "multiCabinDetails", "saveOrder", "cancelOrder"
TOOLS = (SEARCH, DETAIL, ORDER, CANCEL)
# The first that the name holds.
CABINS = [
    (("头等",), Cabin.FIRST),
    (("公务", "商务"), Cabin.BUSINESS),
    (("超级经济", "高端经济", "豪华经济", "优选经济", "明珠经济", "舒适经济", "超经"), Cabin.PREMIUM_ECONOMY),
    (("经济",), Cabin.ECONOMY),
]
# The booking handle of the later contract, and that of the earlier.
HANDLE, OLD_HANDLE = ("cabinPriceId",), ("sourceId", "vendorId", "cabinCodes")


def search(service: Service, origin: str, destination: str, day: date) -> list[Ticket]:
    reply = service.read(SEARCH, _route(origin, destination, day), need=Need.SEARCH)
    found = reading.read_each(reply.get("data"), lambda row: _flight(row, origin, destination, day))
    return reading.of_pages(found, reply)


def quote(service: Service, offer: Ticket) -> Ticket | None:
    route = _route(offer.origin, offer.destination, offer.departs_at.date())
    try:
        reply = service.read(DETAIL, route | {"flightNo": offer.number})
    except Stale:  # Ours came from the cache, and Tuniu needs to have seen the search lately.
        service.read(SEARCH, route)
        reply = service.read(DETAIL, route | {"flightNo": offer.number})
    offer = _retimed(offer, reading.rows(reply.get("flightInfo")))
    fares = reading.read_each(reply.get("cabinInfo"), lambda cabin: _fare(cabin, offer))
    as_shown = [fare for fare in fares if fare.refund_terms == offer.refund_terms and fare.price <= offer.price]
    return min(as_shown or fares, key=lambda fare: fare.price, default=None)


def book(service: Service, offer: Ticket, passenger: Passenger) -> SupplierOrder:
    travellers.require_known_document(passenger)
    service.read_once_a_day("getBookingRequiredInfo")
    name, phone = travellers.ticket_name(passenger), passenger.phone
    tourist: dict[str, Any]
    if "cabinPriceId" in offer.handle:
        handle, contact = {"cabinPriceId": offer.handle["cabinPriceId"]}, {"name": name, "mobile": phone}
        tourist = {"idType": travellers.WORDS[passenger.document_kind], "idNumber": passenger.document_number}
    else:
        handle, contact = offer.handle, {"name": name, "tel": phone}
        tourist = {"psptType": travellers.CODES[passenger.document_kind], "psptId": passenger.document_number}
        tourist |= {"touristType": 0, "index": 0, **travellers.birth_and_sex(passenger)}
    arguments = _route(offer.origin, offer.destination, offer.departs_at.date()) | handle
    arguments |= {"flightNo": offer.number, "tourists": [tourist | contact], "contactTourist": contact}
    reply = service.change(ORDER, arguments)
    return reading.unpaid_order(reply, amount=_pay_amount(reply.get("payAmount"), offer.price))


def _route(origin: str, destination: str, day: date) -> dict[str, Any]:
    return {"departureCityName": origin, "arrivalCityName": destination, "departureDate": day.isoformat()}


def _flight(row: dict[str, Any], origin: str, destination: str, day: date) -> Iterator[Ticket]:
    departs_at, arrives_at = reading.times(row, day)
    number, cabin = text(row["flightNumber"], 20), _cabin(row.get("cabinClass") or "经济舱")
    if price := _price(row):
        yield Ticket(
            supplier=CODE,
            id=f"{number}-{origin}-{destination}-{day:%Y%m%d}-{cabin}",
            kind="flight",
            price=price,
            left=reading.count(row.get("remainingSeats")),
            refund_terms=reading.terms_or_default(),
            carrier=text(row.get("airlineCompany"), 30),
            number=number,
            travel_class=cabin,
            origin=origin,
            destination=destination,
            origin_stop=text(row.get("departureAirport")) or origin,
            destination_stop=text(row.get("arrivalAirport")) or destination,
            departs_at=departs_at,
            arrives_at=arrives_at,
            stops=0 if text(row.get("type")) in ("", "直飞") else 1,
        )


def _retimed(offer: Ticket, segments: list[dict[str, Any]]) -> Ticket:
    """The fields of a segment are not documented, so the times are taken only if they are there."""
    try:
        (segment,) = segments
        departs_at, arrives_at = reading.times(segment, offer.departs_at.date())
    except (KeyError, ValueError, AttributeError):
        return offer
    return offer.model_copy(update={"departs_at": departs_at, "arrives_at": arrives_at})


def _fare(cabin: dict[str, Any], offer: Ticket) -> Iterator[Ticket]:
    """Not one that only some people may buy, such as the young or an airline's members."""
    price, left = _price(cabin), reading.count(cabin.get("remainingSeats"))
    handle = reading.handle(cabin, *HANDLE) or reading.handle(cabin, *OLD_HANDLE)
    if not handle:
        raise KeyError("handle")
    if (
        price
        and left != 0
        and _cabin(cabin["cabinClass"]) == offer.travel_class
        and not text(cabin.get("buyCondition"))
    ):
        terms = reading.terms_or_default(cabin.get("refundChangeRule"))
        yield offer.model_copy(update={"price": price, "left": left, "refund_terms": terms, "handle": handle})


def _price(row: dict[str, Any]) -> Decimal | None:
    """With its taxes. A fare whose tax is missing has no price."""
    base, tax = yuan(row.get("basePrice")), yuan(row.get("totalTax"))
    return yuan(row.get("priceWithTax")) or (base + tax if base and tax is not None else None)


def _cabin(name: Any) -> str:
    """A name that we do not know stays as it is, and policy takes it for the highest."""
    said = text(name, 20)
    return next((cabin.value for words, cabin in CABINS if any(word in said for word in words)), said)


def _pay_amount(value: Any, price: Decimal) -> Decimal | None:
    """It is documented in fen, unlike every other sum, but the contract has changed since. The nearer reading wins."""
    if not (stated := reading.number(value)):
        return None
    return to_fen(stated if stated < price * 10 else stated / 100)
