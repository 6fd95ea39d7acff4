"""The steps that services and decisions are made of. Their callers hold the order's lock."""

from typing import Any

from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.services import approval_open, approval_withdraw
from apps.core import outbox
from apps.core.audit import audit
from apps.orders import notices
from apps.orders.guards import require_no_leavers
from apps.orders.models import Order, OrderRevision
from apps.orders.revisions import revision_set_status
from apps.orders.selectors import APPROVAL_KIND
from apps.orders.topics import ORDER_CANCELLED, ORDER_CHANGED


def order_set_status(order: Order, status: Order.Status, action: str, *, actor: User | None, **data: Any) -> None:
    order.status = status
    order.save(update_fields=["status"])
    audit(f"order.{action}", order, actor=actor, revision=order.revision.number, **data)


def put_in_force(order: Order, revision: OrderRevision) -> None:
    previous = order.revision_in_force_id
    if previous and order.status != Order.Status.DRAFT:
        notices.tell_of_new_party(order, revision)
    order.revision_in_force, order.pending_revision = revision, None
    order.is_retroactive = bool(revision.retroactive_reason)
    order.save(update_fields=["revision_in_force", "pending_revision", "is_retroactive"])
    if previous:
        outbox.publish(ORDER_CHANGED, order_id=order.pk, revision_id=revision.pk, previous_id=previous)


def set_pending(order: Order, revision: OrderRevision | None) -> None:
    order.pending_revision = revision
    order.save(update_fields=["pending_revision"])


def send_for_approval(order: Order, revision: OrderRevision) -> None:
    """The last step of a service, because the approval may pass at once and change the order."""
    require_no_leavers(revision)
    revision.submitted_at = timezone.now()
    revision_set_status(revision, OrderRevision.Status.SUBMITTED)
    approval_open(kind=APPROVAL_KIND, subject_id=revision.pk)
    order.refresh_from_db()


def take_back_from_approval(order: Order) -> None:
    if revision := order.awaited_revision:
        approval_withdraw(kind=APPROVAL_KIND, subject_id=revision.pk)
        revision_set_status(revision, OrderRevision.Status.WITHDRAWN)
        set_pending(order, None)


def cancel(order: Order, *, actor: User) -> None:
    if order.status != Order.Status.DRAFT:
        notices.tell_of_cancellation(order, actor=actor)
    take_back_from_approval(order)
    order_set_status(order, Order.Status.CANCELLED, "cancelled", actor=actor)
    outbox.publish(ORDER_CANCELLED, order_id=order.pk, actor_id=actor.pk)
