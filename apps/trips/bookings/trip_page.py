from collections import defaultdict
from decimal import Decimal
from typing import Any, Literal

from django.utils import timezone

from apps.accounts.models import User
from apps.bookings.coverage import is_outdated
from apps.bookings.models import Booking, MoneyEntry
from apps.bookings.parts import Part, berth_of, is_among
from apps.bookings.selectors import CANCELLABLE, CHANGEABLE, bookings_on, checkout_to_resume, desk_kinds, latest_plan
from apps.core.models import AuditEntry
from apps.core.money import format_money
from apps.orders.models import Order
from apps.orders.selectors import travellers_served
from apps.places.vocabulary import Kind
from apps.trips.bookings.rows import booking_rows
from apps.trips.timeline import Entry, Section

Status = Booking.Status
TONES: dict[str, Literal["good", "bad"]] = {Status.CONFIRMED: "good", Status.FAILED: "bad", Status.UNKNOWN: "bad"}
STEPS = {f"booking.{status}": status for status in Status if status not in (Status.QUEUED, Status.PLACING)}
STEPS["booking.recorded"] = Status.CONFIRMED


def section(order: Order, user: User) -> Section | None:
    bookings = list(bookings_on(user, order))
    may_book = bool(travellers_served(order, user))
    may_record = may_book and order.status in (Order.Status.APPROVED, Order.Status.COMPLETED)
    if not (bookings or may_record):
        return None
    is_bookable = may_book and order.status == Order.Status.APPROVED
    # An attempt that failed is of no more interest once there is a later one for the same berth.
    latest = {berth_of(booking): booking for booking in bookings}
    shown = [each for each in bookings if each.status != Status.FAILED or latest[berth_of(each)] == each]
    shown.sort(key=lambda each: (each.starts_on, each.kind == Kind.HOTEL))
    rows = [row | _choices(each, order) for each, row in zip(shown, booking_rows(shown), strict=True)]
    context = {
        "items": rows,
        "outdated": [row["id"] for row in rows if row["is_outdated"]],
        "standing": [row["id"] for row in rows if row["can_cancel"]],
        "has_failure": any(each.status == Status.FAILED for each in shown),
        "totals": _totals(bookings),
        "is_bookable": is_bookable,
        "may_record": may_record,
        "has_desk": is_bookable and bool(desk_kinds()),
        "to_resume": checkout_to_resume(user, order) if is_bookable else None,
        **(_chosen_plan(order, user, bookings) if is_bookable else {}),
    }
    return Section("bookings/section.html", context, comes_first=bool(context["standing"]))


def entries(order: Order, user: User) -> list[Entry]:
    bookings = {str(booking.pk): booking for booking in bookings_on(user, order)}
    steps = AuditEntry.objects.filter(subject_type=Booking._meta.label_lower, subject_id__in=bookings, action__in=STEPS)
    return [
        Entry(
            step.at,
            f"{STEPS[step.action].label}: {bookings[step.subject_id]}",
            step.data.get("problem") or format_money(bookings[step.subject_id].amount),
            tone=TONES.get(STEPS[step.action], ""),
        )
        for step in steps
    ]


def _choices(booking: Booking, order: Order) -> dict[str, bool]:
    is_over = booking.ends_on < timezone.localdate()
    # Cancelling is also how a purchase that was recorded by mistake is undone.
    can_cancel = booking.status in CANCELLABLE and not (
        is_over and booking.supplier and order.status == Order.Status.COMPLETED
    )
    return {
        "can_cancel": can_cancel,
        "can_change": booking.status in (*CHANGEABLE, Status.FAILED) and not (booking.is_replaced or is_over),
        "is_outdated": can_cancel and is_outdated(booking, order),
    }


def _totals(bookings: list[Booking]) -> list[tuple[str, Decimal]]:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for entry in (entry for booking in bookings for entry in booking.money.all()):
        sums[entry.payer] += entry.amount
    return [(str(payer.label), sums[payer]) for payer in MoneyEntry.Payer if payer in sums]


def _chosen_plan(order: Order, user: User, bookings: list[Booking]) -> dict[str, Any]:
    plan = latest_plan(user, order)
    option = plan and next((each for each in plan.options.all() if each.number == plan.chosen_option), None)
    if not option:
        return {}
    held = {berth_of(each): each for each in bookings if each.is_live and not is_outdated(each, order)}
    items = [(each, held.get(berth_of(each))) for each in option.items.all()]
    unbooked = [item for item, booking in items if booking is None]
    parts = (Part.OUTBOUND, Part.HOTEL, Part.RETURN)
    return {
        "option": option,
        "parts": [part for part in parts if any(is_among([part], item.kind, item.leg) for item in unbooked)],
        "differs": any(booking and booking.offer.id != item.offer.id for item, booking in items),
    }
