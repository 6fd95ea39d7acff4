import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from apps.suppliers.interface import Passenger, SupplierOrder
from apps.suppliers.offers import Stay
from apps.suppliers.tuniu import reading, travellers
from apps.suppliers.tuniu.client import Service
from apps.suppliers.tuniu.quota import Need
from apps.suppliers.tuniu.reading import CODE, text, yuan

SEARCH, DETAIL, ORDER = "tuniuHotelSearch", "tuniuHotelDetail", "tuniuHotelCreateOrder"
TOOLS = (SEARCH, DETAIL, ORDER)
NO_BREAKFAST = re.compile(r"[无不没未][^，,；;]{0,3}早|(?<!\d)0 ?份|早餐?(?:自理|另[付收计])")


def search(service: Service, city: str, check_in: date, check_out: date, keyword: str) -> list[Stay]:
    # Left out, the dates would be tonight's and the adults two.
    arguments = {"cityName": city, "checkIn": check_in.isoformat(), "checkOut": check_out.isoformat(), "adultNum": 1}
    reply = service.read(SEARCH, arguments | ({"keyword": keyword} if keyword else {}), need=Need.SEARCH)
    found = reading.read_each(reply.get("hotels"), lambda row: _hotel(row, city, check_in, check_out))
    return reading.of_pages(found, reply)


def quote(service: Service, offer: Stay) -> Stay | None:
    dates = {"checkIn": offer.check_in.isoformat(), "checkOut": offer.check_out.isoformat()}
    reply = service.read(DETAIL, {"hotelId": int(offer.handle["hotelId"]), **dates, "roomNum": 1, "adultNum": 1})
    rates = reading.read_each(reply.get("roomTypes"), lambda room: _rates(room, offer))
    if rates and _are_nightly(min(rate.price for rate in rates), offer):
        rates = [rate.model_copy(update={"price": rate.price * offer.nights}) for rate in rates]
    as_shown = [rate for rate in rates if _terms(rate) == _terms(offer) and rate.price <= offer.price]
    return min(as_shown or rates, key=lambda rate: rate.price, default=None)


def book(service: Service, offer: Stay, passenger: Passenger) -> SupplierOrder:
    arguments = {
        **{name: offer.handle[name] for name in ("hotelId", "roomId", "preBookParam")},
        "checkInDate": offer.check_in.isoformat(),
        "checkOutDate": offer.check_out.isoformat(),
        "roomCount": 1,
        "roomGuests": [{"guests": [travellers.guest(passenger)]}],
        "contactName": passenger.name,
        "contactPhone": passenger.phone,
    }
    return reading.unpaid_order(service.change(ORDER, arguments))


def has_breakfast(meal: Any) -> bool:
    said = text(meal)
    return "早" in said and not NO_BREAKFAST.search(said)


def _hotel(row: dict[str, Any], city: str, check_in: date, check_out: date) -> Iterator[Stay]:
    hotel_id, score = int(row["hotelId"]), reading.number(row.get("commentScore"))
    if nightly := yuan(row.get("lowestPrice")):
        yield Stay(
            supplier=CODE,
            id=f"{hotel_id}-{check_in:%Y%m%d}-{check_out:%Y%m%d}",
            price=nightly * (check_out - check_in).days,
            is_estimate=True,
            refund_terms=reading.terms_or_default(row.get("refund")),
            handle={"hotelId": str(hotel_id), "lowestPrice": str(nightly)},
            city=city,
            name=text(row["hotelName"]),
            room=text(row.get("roomName")),
            check_in=check_in,
            check_out=check_out,
            breakfast=has_breakfast(row.get("meal")),
            rating=float(score) if score and score <= 5 else None,
            address=text(row.get("address") or row.get("business")),
        )


def _rates(room: dict[str, Any], offer: Stay) -> Iterator[Stay]:
    for plan in reading.rows(room["ratePlans"]):
        price, left = yuan(plan["rmbPrices"]), reading.count(plan.get("count"))
        if price and left != 0:
            handle = {
                "roomId": str(room["roomTypeId"]),
                "preBookParam": reading.handle(plan, "preBookParam")["preBookParam"],
            }
            yield offer.model_copy(
                update={
                    "price": price,
                    "is_estimate": False,
                    "left": left,
                    "room": text(room.get("roomTypeName")),
                    "breakfast": has_breakfast(plan.get("mealText")),
                    "refund_terms": reading.terms_or_default(plan.get("cancelDesc") or plan.get("cancelText")),
                    "handle": offer.handle | handle,
                }
            )


def _terms(stay: Stay) -> tuple[object, ...]:
    return stay.room, stay.breakfast, stay.refund_terms


def _are_nightly(cheapest: Decimal, offer: Stay) -> bool:
    """Tuniu does not say whether a rate is for a night or for the stay. The search's price for a night tells.

    In doubt it is taken as nightly, so that the sum confirmed is too high and not too low.
    """
    return cheapest < Decimal(offer.handle["lowestPrice"]) * offer.nights * Decimal("0.9")
