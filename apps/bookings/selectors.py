import re
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.bookings.coverage import is_outdated
from apps.bookings.models import RELEASED, Booking, Checkout, DeskTask
from apps.core.errors import NotFound
from apps.orders.models import Leg, Order
from apps.orders.selectors import manages
from apps.places.vocabulary import Kind
from apps.planning.models import Plan
from apps.planning.selectors import plans_of
from apps.suppliers.desk import TravelDesk
from apps.suppliers.models import SupplierChoice
from apps.suppliers.refunds import refund_fee

Status = Booking.Status

CANCELLABLE = (Status.QUEUED, Status.REQUESTED, Status.AWAITING_PAYMENT, Status.CONFIRMED)
CHANGEABLE = (Status.AWAITING_PAYMENT, Status.CONFIRMED)


def bookings_of(user: User) -> QuerySet[Booking]:
    """Those that the person travels on, or made for someone else."""
    return _in_detail(Booking.objects.filter(Q(traveller=user) | Q(booked_by=user)))


def bookings_on(user: User, order: Order) -> QuerySet[Booking]:
    """Whoever manages an order sees all of its bookings."""
    seen = _in_detail(Booking.objects.all()) if manages(user, order) else bookings_of(user)
    return seen.filter(order=order).order_by("id")


def booking_get(user: User, booking_id: int) -> Booking:
    booking = _in_detail(Booking.objects.filter(id=booking_id)).first()
    if booking and (user.pk in (booking.traveller_id, booking.booked_by_id) or manages(user, booking.order)):
        return booking
    raise NotFound


def bookings_numbered(number: str) -> QuerySet[Booking]:
    """The booking B000123, or those of the order T000123. For staff, who see them all."""
    if found := re.fullmatch(r"([BT])([0-9]{1,12})", number.strip().upper()):
        return Booking.objects.filter(**{"id" if found[1] == "B" else "order": int(found[2])})
    return Booking.objects.none()


def live_bookings(user: User, order: Order) -> QuerySet[Booking]:
    return bookings_on(user, order).exclude(status__in=RELEASED)


def outdated_bookings(user: User, order: Order) -> list[Booking]:
    """Those that can be cancelled, and that the trip no longer needs as they are."""
    return [each for each in bookings_on(user, order).filter(status__in=CANCELLABLE) if is_outdated(each, order)]


def holders(traveller: User, leg_key: UUID, kind: str) -> QuerySet[Booking]:
    """The live bookings of one traveller's seat on a leg, or of their room at its end. The newest is first."""
    return _live(traveller, kind).filter(leg_key=leg_key)


def held_on_other_orders(traveller: User, leg: Leg, kind: str) -> QuerySet[Booking]:
    """The same journey on the same day, as when a trip was cancelled and filed again."""
    same = _live(traveller, kind).filter(leg__origin=leg.origin, leg__destination=leg.destination, leg__date=leg.date)
    return same.exclude(order=leg.revision.order_id)


def cancellation_fee(booking: Booking) -> Decimal | None:
    """What cancelling would cost now. None where only the supplier can tell."""
    if booking.status != Status.CONFIRMED:
        return None if may_be_paid(booking) else Decimal("0.00")
    fee = refund_fee(booking.offer, timezone.now())
    return fee and min(fee, booking.amount)


def may_be_paid(booking: Booking) -> bool:
    """It is down as unpaid, but the payment is being checked, or the desk is making it."""
    under_way = Q(job=DeskTask.Job.CHECK_PAYMENT) | Q(job=DeskTask.Job.PAY, taken_by__isnull=False)
    return booking.status == Status.AWAITING_PAYMENT and booking.desk_tasks.filter(under_way, closed_at=None).exists()


def checkouts_of(user: User) -> QuerySet[Checkout]:
    return Checkout.objects.filter(user=user).prefetch_related("items__traveller", "items__replaces")


def checkout_get(user: User, checkout_id: int) -> Checkout:
    if checkout := checkouts_of(user).filter(id=checkout_id).first():
        return checkout
    raise NotFound


def checkout_to_resume(user: User, order: Order) -> Checkout | None:
    """One that was put aside for an approver or for a new price, if nothing has been confirmed since."""
    acted_on = checkouts_of(user).filter(order=order).exclude(status=Checkout.Status.OPEN, follows=None).first()
    return acted_on if acted_on and acted_on.status != Checkout.Status.CONFIRMED else None


def latest_plan(user: User, order: Order) -> Plan | None:
    """Of any revision: asking an approver for an item makes a new one, and leaves the plan good."""
    return plans_of(user).filter(revision__order=order).first()


def desk_kinds() -> list[Kind]:
    rows = SupplierChoice.objects.filter(Q(supplier=TravelDesk.code) | Q(desk_buys=True))
    chosen = set(rows.values_list("kind", flat=True))
    return [kind for kind in Kind if kind in chosen]


def _in_detail(bookings: QuerySet[Booking]) -> QuerySet[Booking]:
    return bookings.select_related("order", "traveller", "leg").prefetch_related("money")


def _live(traveller: User, kind: str) -> QuerySet[Booking]:
    """Their stays if the kind is a hotel, and otherwise their tickets, by air or rail."""
    live = traveller.bookings.exclude(status__in=RELEASED)
    return live.filter(kind=Kind.HOTEL) if kind == Kind.HOTEL else live.exclude(kind=Kind.HOTEL)
