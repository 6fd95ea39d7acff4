from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import IdentityDocument, User
from apps.bookings.models import RELEASED, Booking
from apps.core.errors import WrongState
from apps.orders.models import Order
from apps.places.vocabulary import Kind
from apps.planning.models import PlanItem
from apps.suppliers.interface import Passenger


def bookings_of(user: User) -> QuerySet[Booking]:
    return Booking.objects.filter(traveller=user)


def live_bookings(user: User, order: Order) -> QuerySet[Booking]:
    return bookings_of(user).filter(order=order).exclude(status__in=RELEASED).order_by("id")


def still_to_book(user: User, order: Order, items: Iterable[PlanItem]) -> list[PlanItem]:
    taken = {(booking.leg_id, booking.kind == Kind.HOTEL) for booking in live_bookings(user, order)}
    return [item for item in items if (item.leg_id, item.kind == Kind.HOTEL) not in taken]


def passenger_for(user: User, order: Order) -> Passenger:
    """The traveller as a supplier needs them, with the ID document that suits the trip."""
    revision = order.revision
    domestic = all(leg.destination.country == "CN" for leg in revision.legs.all())
    valid = user.documents.exclude(expires_on__lt=revision.end_date)
    if not domestic:
        valid = valid.exclude(kind=IdentityDocument.Kind.RESIDENT_ID)
    preferred = IdentityDocument.Kind.RESIDENT_ID if domestic else IdentityDocument.Kind.PASSPORT
    document = min(valid, key=lambda document: document.kind != preferred, default=None)
    needs = {
        _("phone"): user.phone,
        _("a valid ID document") if domestic else _("a valid passport or permit"): document,
    }
    if not user.name:
        raise WrongState(_("Booking needs your full name. Ask an administrator to enter it, then confirm again."))
    if document is None or not all(needs.values()):
        raise WrongState(
            _("Booking needs more in your profile: %(missing)s. Add it under Profile, then confirm again.")
            % {"missing": ", ".join(name for name, value in needs.items() if not value)}
        )
    return Passenger(user.name, document.kind, document.number, user.phone)
