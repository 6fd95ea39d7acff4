"""How a booking and its money stand, in a sentence. The timeline, notices and the chat all say the same."""

from decimal import Decimal

from django.utils.translation import gettext as _

from apps.bookings.models import Booking, DeskTask, StatusChange
from apps.core.money import format_money

Status = Booking.Status


def money_now(booking: Booking) -> str:
    return _money(booking.status, booking.amount, booking.charged, booking.cancellation_fee)


def money_then(change: StatusChange, booking: Booking) -> str:
    return _money(change.status, change.amount, booking.charged, change.cancellation_fee)


def in_hand_in_words(task: DeskTask) -> str:
    facts = {"name": task.taken_by, "item": task.booking}
    if not task.stop_requested_at:
        return (
            _("%(name)s of the travel desk is buying %(item)s now. Ask them to stop, or cancel it afterwards.") % facts
        )
    sentence = _(
        "%(name)s of the travel desk is buying %(item)s now, and has been asked to stop. You will be told how it ends. "
        "If it is bought already, cancelling it may cost a fee."
    )
    return sentence % facts


def _money(status: str, price: Decimal, charged: Decimal, fee: Decimal | None) -> str:
    if status == Status.FAILED:
        return _("Nothing was charged.")
    if status == Status.CANCELLING:
        if fee is None:
            return _("The supplier sets the fee, by its terms.")
        return _("The fee for cancelling is %(fee)s.") % {"fee": format_money(fee)}
    if status in (Status.CANCELLED, Status.REFUNDED):
        return _refund(charged, fee, is_back=status == Status.REFUNDED)
    if status == Status.REQUESTED:
        return _("It will cost at most %(price)s.") % {"price": format_money(price)}
    return _("The price is %(price)s.") % {"price": format_money(price)}


def _refund(charged: Decimal, fee: Decimal | None, *, is_back: bool) -> str:
    if not charged:
        return _("Nothing was charged.")
    if fee is None:
        return _("The fee and the refund are not known yet.")
    sums = {"fee": format_money(fee), "refund": format_money(charged - fee)}
    if fee >= charged:
        return _("The fee is the whole %(fee)s, so nothing comes back.") % sums
    if is_back:
        return _("%(refund)s came back, after a fee of %(fee)s.") % sums
    return _("%(refund)s is to come back, after a fee of %(fee)s.") % sums
