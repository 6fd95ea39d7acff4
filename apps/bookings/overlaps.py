"""Finding a night or a journey that a traveller already holds, on whichever trip."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.bookings.coverage import is_outdated
from apps.bookings.models import Booking
from apps.bookings.selectors import CHANGEABLE, held_by, holders
from apps.orders.models import Leg, Order
from apps.orders.selectors import leg_in_force
from apps.planning.identity import is_same_offer
from apps.suppliers.offers import Offer, Stay, Ticket

# No journey lasts longer, so tickets further apart cannot overlap.
MAX_JOURNEY = timedelta(days=4)


def overlapping_bookings(order: Order, traveller: User, leg: Leg, offer: Offer) -> list[Booking]:
    """Those of other legs and trips for the same night or journey. This trip's present legs follow one another."""
    return [
        held
        for held in _near(traveller, offer).exclude(leg_key=leg.key)
        if _overlap(held.offer, offer) and (held.order_id != order.pk or is_outdated(held, order))
    ]


def booking_to_replace(
    order: Order, traveller: User, leg: Leg, offer: Offer, *, taken: Collection[Booking | None] = ()
) -> Booking | None:
    """What holds this seat or room now, or else what held its place before the trip went to another city."""
    if held := holders(traveller, leg.key, offer.kind).first():
        return held
    for held in _near(traveller, offer).filter(order=order, status__in=CHANGEABLE, is_replaced=False):
        is_left_over = leg_in_force(order, held.leg) is None and held not in taken
        if is_left_over and not is_same_offer(held.offer, offer) and _takes_place_of(held.offer, offer):
            return held
    return None


def _near(traveller: User, offer: Offer) -> QuerySet[Booking]:
    held = held_by(traveller, offer.kind).select_related("order", "leg").order_by("id")
    if isinstance(offer, Stay):
        return held.filter(offer_data__check_out__gt=offer.check_in.isoformat())
    day = offer.departs_at.date()
    return held.filter(leg__date__range=(day - MAX_JOURNEY, day + MAX_JOURNEY))


def _overlap(one: Offer, other: Offer) -> bool:
    if isinstance(one, Stay) and isinstance(other, Stay):
        return one.check_in < other.check_out and other.check_in < one.check_out
    assert isinstance(one, Ticket) and isinstance(other, Ticket)
    same_route = (one.origin, one.destination) == (other.origin, other.destination)
    same_day = one.departs_at.date() == other.departs_at.date()
    return (same_route and same_day) or (one.departs_at < other.arrives_at and other.departs_at < one.arrives_at)


def _takes_place_of(old: Offer, new: Offer) -> bool:
    if isinstance(old, Ticket) and isinstance(new, Ticket) and old.departs_at.date() == new.departs_at.date():
        return old.origin == new.origin or old.destination == new.destination
    return _overlap(old, new)
