from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals.selectors import approvals_assigned_to
from apps.approvals.services import approval_decide, approval_open, approval_withdraw
from apps.core.audit import audit
from apps.core.errors import NotAllowed, NotFound, WrongState
from apps.orders.models import Leg, Order, OrderRevision, Traveller
from apps.orders.selectors import APPROVAL_KIND, orders_visible_to
from apps.orders.trip_request import TripRequest, require_sound_trip


@transaction.atomic
def order_create(*, requester: User, trip: TripRequest) -> Order:
    require_sound_trip(vars(trip))
    order = Order.objects.create(requester=requester)
    revision = OrderRevision.objects.create(
        order=order,
        number=1,
        purpose=trip.purpose,
        start_date=trip.start_date,
        end_date=trip.end_date,
        cost_centre=requester.cost_centre,
    )
    legs = [(trip.origin, trip.destination, trip.start_date), (trip.destination, trip.origin, trip.end_date)]
    for position, (origin, destination, day) in enumerate(legs, start=1):
        Leg.objects.create(revision=revision, position=position, origin=origin, destination=destination, date=day)
    Traveller.objects.create(
        revision=revision,
        user=requester,
        entity=requester.entity,
        department=requester.department,
        grade=requester.grade,
    )
    order.revision_in_force = revision
    order.save(update_fields=["revision_in_force"])
    audit("order.created", order, actor=requester)
    return order


@transaction.atomic
def order_submit(*, order_id: int, user: User) -> Order:
    order = _lock_own(order_id, user)
    _require_status(order, Order.Status.DRAFT)
    revision = order.revision
    # A draft may have waited until its dates passed.
    require_sound_trip({"origin": revision.origin, "start_date": revision.start_date})
    title = f"{order.number} {revision.route} {revision.start_date} · {revision.purpose}"
    approval_open(kind=APPROVAL_KIND, subject_id=revision.pk, title=title, requester=user)
    return order_set_status(order, Order.Status.SUBMITTED, actor=user)


@transaction.atomic
def order_decide(*, order_id: int, approver: User, approve: bool, reason: str = "") -> Order:
    order = _lock_visible(order_id, approver)
    of_order = approvals_assigned_to(approver).filter(subject_kind=APPROVAL_KIND, subject_id=order.revision.pk)
    approval = of_order.order_by("id").last()
    if approval is None:
        raise NotAllowed(_("Nobody decides on their own trip."))
    approval_decide(approval_id=approval.pk, approver=approver, approve=approve, reason=reason)
    order.refresh_from_db()
    return order


@transaction.atomic
def order_cancel(*, order_id: int, user: User) -> Order:
    order = _lock_own(order_id, user)
    _require_status(order, *Order.LIVE)
    approval_withdraw(kind=APPROVAL_KIND, subject_id=order.revision.pk)
    return order_set_status(order, Order.Status.CANCELLED, actor=user)


def order_lock(order_id: int) -> Order:
    """Whatever changes an order, or relies on its status, takes this lock first."""
    return Order.objects.select_for_update(no_key=True).get(id=order_id)


def order_set_status(order: Order, status: Order.Status, *, actor: User | None) -> Order:
    order.status = status
    order.save(update_fields=["status"])
    audit(f"order.{status}", order, actor=actor)
    return order


def _lock_visible(order_id: int, user: User) -> Order:
    if not orders_visible_to(user).filter(id=order_id).exists():
        raise NotFound
    return order_lock(order_id)


def _lock_own(order_id: int, user: User) -> Order:
    order = _lock_visible(order_id, user)
    if order.requester_id != user.pk:
        raise NotAllowed(_("Only the person who filed an order can do this."))
    return order


def _require_status(order: Order, *allowed: Order.Status) -> None:
    if order.status not in allowed:
        raise WrongState(
            _("This cannot be done to order %(number)s, whose status is: %(status)s.")
            % {"number": order.number, "status": order.get_status_display()}
        )
