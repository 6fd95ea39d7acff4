"""Whether an order covers a ticket or a stay, and still does after the order has changed."""

from datetime import date, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.bookings.models import Booking, CheckoutItem
from apps.core.template_filters import day
from apps.orders.models import Leg, Order
from apps.orders.selectors import leg_in_force
from apps.suppliers.offers import Offer, Stay


def covers(leg: Leg, offer: Offer) -> bool:
    if not isinstance(offer, Stay):
        route = (offer.origin, offer.destination, offer.departs_at.date())
        return route == (leg.origin.name, leg.destination.name, leg.date)
    until = last_day_there(leg)
    # Someone who arrives before dawn needs the night before.
    earliest = leg.date - timedelta(1)
    return bool(until and offer.city == leg.destination.name and earliest <= offer.check_in < offer.check_out <= until)


def last_day_there(leg: Leg) -> date | None:
    """None for the way home."""
    revision = leg.revision
    if leg not in revision.outward_legs:
        return None
    return next((later.date for later in revision.legs.all() if later.position > leg.position), revision.end_date)


def is_outdated(booking: Booking | CheckoutItem, order: Order) -> bool:
    """Whether the trip has been cancelled since, or has changed so that the booking no longer suits it."""
    leg = leg_in_force(order, booking.leg)
    if order.status == Order.Status.CANCELLED or leg is None or booking.traveller not in order.revision.people:
        return True
    if leg == booking.leg:
        return False
    stay_changed = isinstance(booking.offer, Stay) and last_day_there(leg) != last_day_there(booking.leg)
    return leg.date != booking.leg.date or stay_changed


def why_gone(traveller: User, offer: Offer) -> str:
    """Why nothing like this is bought for someone who has left, or will have by then. Empty for anyone else."""
    if not traveller.is_active:
        return _("%(name)s has left the company, so nothing more is booked for them.") % {"name": traveller}
    starts_on = offer.check_in if isinstance(offer, Stay) else offer.departs_at.date()
    if traveller.left_on and traveller.left_on < starts_on:
        sentence = _("%(name)s leaves the company on %(day)s, so nothing later is booked for them.")
        return sentence % {"name": traveller, "day": day(traveller.left_on)}
    return ""


def reason_to_stop(booking: Booking) -> str:
    """Why no more money should be spent on it. Empty while it is wanted."""
    if gone := why_gone(booking.traveller, booking.offer):
        return gone
    if booking.order.status == Order.Status.CANCELLED:
        return _("The trip has been cancelled.")
    return _("The trip has changed, and this no longer fits it.") if is_outdated(booking, booking.order) else ""


def is_left_over(booking: Booking, order: Order) -> bool:
    """Whether nobody needs it any more: the trip has moved on, its replacement is booked, or its traveller has left."""
    if booking.is_replaced and _has_booked_replacement(booking):
        return True
    is_gone = why_gone(booking.traveller, booking.offer) and booking.ends_on >= timezone.localdate()
    return bool(is_gone) or is_outdated(booking, order)


def _has_booked_replacement(booking: Booking) -> bool:
    """The replacement may itself have been replaced since."""
    return any(
        each.status == Booking.Status.CONFIRMED or _has_booked_replacement(each) for each in booking.replacements.all()
    )
