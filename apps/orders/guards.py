"""What a service checks before it changes an order."""

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core.errors import NotAllowed, NotFound, WrongState
from apps.core.template_filters import day
from apps.orders.models import Order, OrderRevision
from apps.orders.selectors import leavers_on, manages, order_actions, orders_visible_to


def order_lock(order_id: int) -> Order:
    """Whatever changes an order, or relies on its status, takes this lock first."""
    return Order.objects.select_for_update(no_key=True).get(id=order_id)


def lock_visible(order_id: int, user: User) -> Order:
    if not orders_visible_to(user).filter(id=order_id).exists():
        raise NotFound
    return order_lock(order_id)


def lock_managed(order_id: int, user: User) -> Order:
    order = lock_visible(order_id, user)
    require_manager(order, user)
    return order


def require_manager(order: Order, user: User) -> None:
    if not manages(user, order):
        raise NotAllowed(_("Only the traveller, or the assistant who files for them, can do this."))


def require_status(order: Order, *allowed: Order.Status) -> None:
    if order.status not in allowed:
        raise _wrong_status(order)


def require_possible(order: Order, user: User, action: str) -> None:
    """Before a form or a confirmation is shown. The service checks again, under its lock."""
    require_manager(order, user)
    if action == "complete":
        require_completable(order)
    elif action not in order_actions(order, user):
        raise _wrong_status(order)


def require_completable(order: Order) -> None:
    require_status(order, Order.Status.APPROVED)
    if order.pending_revision_id:
        raise WrongState(_("A change to this trip awaits approval. Wait for the decision, or withdraw the change."))
    if order.revision.end_date > timezone.localdate():
        raise WrongState(
            _("This trip lasts until %(day)s. If it ended sooner, change its dates first.")
            % {"day": day(order.revision.end_date)}
        )


def require_no_leavers(revision: OrderRevision) -> None:
    if leavers := leavers_on(revision):
        problem = _("%(name)s has left the company, so this trip cannot be approved.")
        raise WrongState(problem % {"name": ", ".join(map(str, leavers))})


def _wrong_status(order: Order) -> WrongState:
    return WrongState(
        _("This cannot be done to order %(number)s, whose status is: %(status)s.")
        % {"number": order.number, "status": order.get_status_display()}
    )
