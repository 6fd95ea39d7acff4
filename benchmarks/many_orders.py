"""Years of a company's orders in seconds: copies, made in SQL, of orders that went through the real services."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db import connection, models, transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.models import Approval, Assignment, Step
from apps.core.models import AuditEntry
from apps.orders.models import Leg, Order, Traveller
from apps.orders.services import order_create, order_decide, order_submit
from apps.orders.trip import TripRequest
from apps.places.selectors import city_get

# The copies' ids start here, far above any that the sequences will give.
FIRST_ID = 10_000_000


def specimen(*, approved: bool) -> Order:
    """An order of the demo's `employee`."""
    employee, start = User.objects.get(username="employee"), timezone.localdate() + timedelta(10)
    trip = TripRequest(city_get("上海"), city_get("北京"), start, start + timedelta(2), "拜访客户")
    order = order_submit(order_id=order_create(requester=employee, trip=trip).pk, user=employee, accept_conflicts=True)
    return order_decide(order_id=order.pk, approver=employee.manager, verdict="approved") if approved else order


@transaction.atomic
def copy_order(order: Order, numbers: Iterable[int], people: Sequence[User]) -> None:
    """One copy for each number. They go to the people in turn, and each to its traveller's manager."""
    approval = Approval.objects.get(subject_kind="order", subject_id=order.revision_in_force_id)
    of_revision = {"revision": order.revision}
    person = f"(ARRAY{[each.pk for each in people]})[1 + mod(n, {len(people)})]"
    manager = f"(ARRAY{[each.manager_id for each in people]})[1 + mod(n, {len(people)})]"
    logged = AuditEntry.objects.filter(subject_type="orders.order", subject_id=order.pk, action="order.created")
    ids = [FIRST_ID + number for number in numbers]
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # Spares the checks of foreign keys.
    _copy(Order.objects.filter(id=order.pk), ids, revision_in_force_id="n", requester_id=person)
    _copy(order.revisions.all(), ids, order_id="n")
    _copy(Leg.objects.filter(**of_revision), ids, id="2 * n + position", revision_id="n")
    _copy(Traveller.objects.filter(**of_revision), ids, revision_id="n", user_id=person)
    _copy(Approval.objects.filter(id=approval.pk), ids, subject_id="n", requester_id=person, parties=f"ARRAY[{person}]")
    _copy(Step.objects.filter(approval=approval), ids, approval_id="n")
    _copy(Assignment.objects.filter(step__approval=approval), ids, step_id="n", approver_id=manager)
    _copy(logged, ids, subject_id="n", actor_id=person)


def _copy(rows: "models.QuerySet[Any]", ids: list[int], **changed: str) -> None:
    table, columns = rows.model._meta.db_table, [field.column for field in rows.model._meta.concrete_fields]
    values = [{"id": "n", **changed}.get(column, f'"{column}"') for column in columns]
    names = ", ".join(f'"{column}"' for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM {table}, unnest(%s::bigint[]) n "
            "WHERE id = ANY(%s)",
            [ids, list(rows.values_list("id", flat=True))],
        )
