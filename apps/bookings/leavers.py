"""The bookings of people who have left the company. They can no longer sign in, so the travel desk cancels for them."""

from decimal import Decimal

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.bookings.cancelling import cancellation_finish, cancellation_start
from apps.bookings.coverage import why_gone
from apps.bookings.models import Booking
from apps.bookings.selectors import current_bookings
from apps.core.errors import NotAllowed, NotFound
from apps.orders.guards import order_lock


def bookings_of_leaver(person: User) -> QuerySet[Booking]:
    """Those that are live and not yet over, which the person travels on or made for someone else."""
    return current_bookings().filter(Q(traveller=person) | Q(booked_by=person)).order_by("id")


def bookings_of_leavers() -> QuerySet[Booking]:
    has_left = Q(traveller__is_active=False) | Q(booked_by__is_active=False)
    return current_bookings().filter(has_left | Q(traveller__left_on__lt=F("leg__date")))


def desk_may_cancel(staff: User, booking: Booking) -> bool:
    """Also before someone's last day, if the booking is for after it."""
    has_left = bool(why_gone(booking.traveller, booking.offer)) or not booking.booked_by.is_active
    return has_left and staff.has_perm("bookings.change_desktask")


def leaver_booking_cancel(*, staff: User, booking_id: int, fee: Decimal | None) -> Booking:
    """`fee` is the one that was shown. For something bought elsewhere it is the one that the seller kept."""
    with transaction.atomic():
        booking = Booking.objects.filter(id=booking_id).first()
        if booking is None:
            raise NotFound
        order_lock(booking.order_id)
        booking.refresh_from_db()
        if not desk_may_cancel(staff, booking):
            raise NotAllowed(_("The travel desk cancels only what was booked by or for someone who has left."))
        cancellation_start(booking, actor=staff, fee=fee)
    cancellation_finish([booking], actor=staff)
    booking.refresh_from_db()
    return booking
