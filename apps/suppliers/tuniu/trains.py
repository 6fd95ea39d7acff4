from collections.abc import Iterator
from datetime import date
from typing import Any

from django.utils.translation import gettext as _

from apps.places.vocabulary import TrainClass
from apps.suppliers.interface import NoAnswer, Passenger, SupplierError, SupplierOrder
from apps.suppliers.offers import Ticket
from apps.suppliers.tuniu import reading, travellers
from apps.suppliers.tuniu.client import Service
from apps.suppliers.tuniu.quota import Need
from apps.suppliers.tuniu.reading import CODE, text, yuan

SEARCH, DETAIL, ORDER, CANCEL = "searchLowestPriceTrain", "queryTrainDetail", "bookTrain", "cancelOrder"
TOOLS = (SEARCH, DETAIL, ORDER, CANCEL)
# By a search's prefix: our name for the class, and its id in the detail. Where no id is documented, the name serves.
SEATS: dict[str, tuple[str, int | None]] = {
    "edz": (TrainClass.SECOND.value, 3),
    "ydz": (TrainClass.FIRST.value, 2),
    "swz": (TrainClass.BUSINESS.value, 0),
    "tdz": ("特等座", 1),
    "yz": ("硬座", None),
    "rz": ("软座", None),
    "yw": ("硬卧", None),
    "rw": ("软卧", None),
    "gjrw": ("高级软卧", None),
    "dw": ("动卧", None),
    "ydw": ("一等卧", None),
    "edw": ("二等卧", None),
}
SEAT_IDS = dict(SEATS.values())
EARLIEST_FIRST = 1
# A page holds 30 trains, and each costs a call.
MOST_PAGES = 3
TRAIN_TICKET = 8


def search(service: Service, origin: str, destination: str, day: date) -> list[Ticket]:
    """In order of departure, since by price the first page holds nothing but slow trains."""
    arguments: dict[str, Any] = {"departureCityName": origin, "arrivalCityName": destination}
    arguments["departureDate"] = day.isoformat()
    if "searchType" in service.tool(SEARCH).arguments:
        arguments["searchType"] = EARLIEST_FIRST
    reply = service.read(SEARCH, arguments, need=Need.SEARCH)
    found = reading.read_each(reply.get("data"), lambda row: _seats(row, origin, destination, day))
    for page in range(2, min(reading.count(reply.get("totalPageNum")) or 1, MOST_PAGES) + 1):
        try:
            more = service.read(SEARCH, {"queryId": reply.get("queryId"), "pageNum": page}, need=Need.MORE)
        except (SupplierError, NoAnswer):
            return reading.of_pages(found, reply, page - 1)
        found += reading.read_each(more.get("data"), lambda row: _seats(row, origin, destination, day))
    return reading.of_pages(found, reply, MOST_PAGES)


def quote(service: Service, offer: Ticket) -> Ticket | None:
    day = offer.departs_at.date().isoformat()
    stations = {"departureStationName": offer.origin_stop, "arrivalStationName": offer.destination_stop}
    detail = service.read(DETAIL, stations | {"departureDate": day, "trainNum": offer.number}).get("data")
    if not isinstance(detail, dict):
        raise NoAnswer("The detail has no data.")
    info = detail.get("trainInfo")
    departs_on = text(info.get("departsDate")) if isinstance(info, dict) else ""
    seats = reading.read_each(detail.get("seatInfo"), lambda seat: _seat(seat, offer, departs_on or day))
    return min(seats, key=lambda seat: seat.price, default=None)


def book(service: Service, offer: Ticket, passenger: Passenger) -> SupplierOrder:
    travellers.require_known_document(passenger)
    resource_id = offer.handle["resId"]
    resource = {
        "resourceId": int(resource_id) if resource_id.isdecimal() else resource_id,
        "resourceType": TRAIN_TICKET,
        "departsDate": offer.handle["departsDate"],
        "adultPrice": float(offer.price),
    }
    tourist = {
        "name": travellers.ticket_name(passenger),
        "psptType": travellers.CODES[passenger.document_kind],
        "psptId": passenger.document_number,
        "isStuDisabledArmyPolice": 0,
        "tel": passenger.phone,
    }
    arguments = {"resources": [resource], "adultTourists": [tourist], "contact": {"tel": passenger.phone}}
    return reading.unpaid_order(service.change(ORDER, arguments | {"acceptStandingTicket": False}))


def _seats(row: dict[str, Any], origin: str, destination: str, day: date) -> Iterator[Ticket]:
    departs_at, arrives_at = reading.times(row, day)
    number, stops = text(row["trainNum"], 20), (text(row["departStationName"]), text(row["destStationName"]))
    for prefix, (travel_class, _seat_id) in SEATS.items():
        # A class that the train lacks has an empty price.
        if price := yuan(row["price"].get(f"{prefix}Price")):
            yield Ticket(
                supplier=CODE,
                id=f"{number}-{stops[0]}-{stops[1]}-{day:%Y%m%d}-{prefix}",
                kind="train",
                price=price,
                left=reading.count((row.get("seatAvailable") or {}).get(f"{prefix}Num")),
                refund_terms=reading.terms_or_default(),
                carrier=_("China Railway"),
                number=number,
                travel_class=travel_class,
                origin=origin,
                destination=destination,
                origin_stop=stops[0],
                destination_stop=stops[1],
                departs_at=departs_at,
                arrives_at=arrives_at,
            )


def _seat(seat: dict[str, Any], offer: Ticket, departs_on: str) -> Iterator[Ticket]:
    seat_id = SEAT_IDS[offer.travel_class]
    if seat_id is None:
        is_wanted = text(seat["seatName"]).removesuffix("座") == offer.travel_class.removesuffix("座")
    else:
        is_wanted = reading.count(seat["seatId"]) == seat_id
    price, left = yuan(seat.get("adultPrice")) or yuan(seat.get("price")), reading.count(seat.get("leftNumber"))
    if is_wanted and price and left != 0:
        handle = {"resId": reading.handle(seat, "resId")["resId"], "departsDate": departs_on}
        yield offer.model_copy(update={"price": price, "left": left, "handle": handle})
