"""The rows that a charge or a refund leaves."""

from collections.abc import Mapping
from decimal import Decimal

from apps.bookings.models import Booking, MoneyEntry

Kind = MoneyEntry.Kind
Payer = MoneyEntry.Payer


def enter_charge(booking: Booking) -> None:
    _enter(booking, Kind.CHARGE, _shares(booking, booking.amount))


def enter_refund(booking: Booking) -> None:
    """The whole charge goes back to those who bore it, and the fee is a row of its own."""
    charges = {entry.payer: entry.amount for entry in booking.money.filter(kind=Kind.CHARGE)}
    _enter(booking, Kind.REFUND, {payer: -amount for payer, amount in charges.items()})
    fee_kind = Kind.CHANGE_FEE if booking.is_replaced else Kind.CANCELLATION_FEE
    _enter(booking, fee_kind, _shares(booking, booking.cancellation_fee or Decimal(0)))


def _shares(booking: Booking, total: Decimal) -> dict[str, Decimal]:
    """The company never bears more than the part of the price that was within the standard."""
    covered = min(total, booking.amount - booking.own_share)
    return {Payer(booking.paid_by): covered, Payer.OWN_SHARE: total - covered}


def _enter(booking: Booking, kind: Kind, amounts: Mapping[str, Decimal]) -> None:
    for payer, amount in amounts.items():
        if amount:
            MoneyEntry.objects.create(booking=booking, kind=kind, payer=payer, amount=amount)
