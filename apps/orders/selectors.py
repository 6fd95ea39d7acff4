from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.models import Assignment
from apps.approvals.selectors import approvals_assigned_to, assignments_for
from apps.core.errors import NotFound
from apps.orders.models import Order, OrderRevision, Traveller

APPROVAL_KIND = "order"


def orders_of(user: User) -> QuerySet[Order]:
    """Those that the person filed or travels on."""
    travels_on = Traveller.objects.filter(user=user).values("revision")
    return with_routes(Order.objects.filter(Q(requester=user) | Q(revision_in_force__in=travels_on)))


def orders_visible_to(user: User) -> QuerySet[Order]:
    """Their own, and those that are or were theirs to approve."""
    approvals = approvals_assigned_to(user).filter(subject_kind=APPROVAL_KIND)
    to_approve = OrderRevision.objects.filter(id__in=approvals.values("subject_id")).values("order")
    return with_routes(Order.objects.filter(Q(id__in=orders_of(user).values("id")) | Q(id__in=to_approve)))


def with_routes(orders: QuerySet[Order]) -> QuerySet[Order]:
    return orders.select_related("requester", "revision_in_force").prefetch_related(
        "revision_in_force__legs__origin", "revision_in_force__legs__destination"
    )


def order_get(user: User, order_id: int) -> Order:
    if order := orders_of(user).filter(id=order_id).first():
        return order
    raise NotFound


def upcoming_orders(user: User) -> QuerySet[Order]:
    return orders_of(user).filter(status__in=Order.LIVE, revision_in_force__end_date__gte=timezone.localdate())


def order_assignments(order: Order) -> QuerySet[Assignment]:
    return assignments_for(APPROVAL_KIND, order.revision.pk)


def traveller_on(order: Order, user: User) -> Traveller:
    if traveller := order.revision.travellers.filter(user=user).select_related("grade", "user").first():
        return traveller
    raise NotFound
