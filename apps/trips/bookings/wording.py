"""How a confirmation or a cancellation ended, for the chat and the page alike."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from django.utils.translation import gettext as _

from apps.bookings.models import Booking
from apps.bookings.parts import Berth, berth_of
from apps.core.money import format_money
from apps.orders.models import Order

Status = Booking.Status


def outcome_in_words(bookings: Sequence[Booking]) -> str:
    booked = [booking for booking in bookings if booking.status == Status.CONFIRMED]
    total = format_money(sum((booking.amount for booking in booked), Decimal(0)))
    if len(booked) == len(bookings):
        if left := _still_unbooked(booked[0].order, {booking.traveller_id for booking in booked}):
            facts = {"items": ", ".join(dict.fromkeys(map(str, booked))), "total": total, "left": "; ".join(left)}
            return _("Booked: %(items)s, for %(total)s. Still not booked for this trip: %(left)s.") % facts
        return _("It is all booked, for %(total)s. Have a good trip.") % {"total": total}
    counts = Counter(booking.status for booking in bookings)
    sentences = {
        Status.CONFIRMED: _("%(count)d of %(all)d items were booked, for %(total)s."),
        Status.AWAITING_PAYMENT: _("Ordered, but not issued until it is paid for: %(count)d."),
        Status.REQUESTED: _("Sent to the travel desk, and not booked until they confirm it: %(count)d."),
        Status.QUEUED: _("Waiting for the supplier: %(count)d. You will be told how it ends."),
        Status.PLACING: _("Being booked now: %(count)d."),
        Status.UNKNOWN: _("No answer from the supplier: %(count)d. Do not buy that again until it is settled."),
    }
    figures = {"all": len(bookings), "total": total}
    said = [text % (figures | {"count": counts[status]}) for status, text in sentences.items() if counts[status]]
    if unbought := sum(count for status, count in counts.items() if status not in sentences):
        said.append(_("Not booked: %(count)d.") % {"count": unbought} if said else _("Nothing was bought."))
    return " ".join(said)


def cancellation_in_words(booking: Booking) -> str:
    facts = {"item": booking, "fee": format_money(booking.cancellation_fee or 0)}
    if booking.status == Status.CANCELLING:
        return _("%(item)s is being cancelled, and stands until you are told that it is.") % facts
    if booking.refund_due is None:
        return _("%(item)s is cancelled. The travel desk will record the refund.") % facts
    if booking.refund_due:
        facts["refund"] = format_money(booking.refund_due)
        return _("%(item)s is cancelled for a fee of %(fee)s, and %(refund)s is on its way back.") % facts
    return _("%(item)s is cancelled, for a fee of %(fee)s.") % facts


def sent_for_approval() -> str:
    return _("It has gone for approval, and nothing is booked yet. Book it again once it is approved.")


def _still_unbooked(order: Order, travellers: set[int]) -> list[str]:
    standing = order.bookings.filter(status=Status.CONFIRMED, traveller__in=travellers)
    held = {berth_of(each): each for each in standing.select_related("leg")}
    visits = {visit.leg.key: visit for visit in order.revision.stays}
    left = []
    for leg in order.revision.legs.all():
        tickets = [held.get(Berth(traveller, leg.key, is_room=False)) for traveller in travellers]
        if not all(tickets):
            left.append(f"{leg.origin} → {leg.destination}")
        visit = visits.get(leg.key)
        if visit is None or all(Berth(traveller, leg.key, is_room=True) in held for traveller in travellers):
            continue
        # A night on a train needs no hotel.
        if not all(ticket and ticket.ends_on >= visit.check_out for ticket in tickets):
            left.append(_("the hotel in %(city)s") % {"city": visit.city})
    return left
