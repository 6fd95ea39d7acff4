"""Which trip is meant."""

from typing import Annotated

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.agents.context import TravelContext
from apps.conversations.services import conversation_turn_to
from apps.core.errors import NotFound
from apps.orders.guards import require_possible
from apps.orders.models import Order
from apps.orders.selectors import order_actions, order_id_in, orders_of, upcoming_orders

OrderNumber = Annotated[str, "Like T000123. Omit for the trip under discussion"]


class NoTrip(NotFound):
    pass


def trip_meant(context: TravelContext, number: str) -> Order:
    """The one with this number, or else the one under discussion, or else the latest that is still to come."""
    if number:
        order = orders_of(context.user).filter(id=order_id_in(number) or 0).first()
        if order is None:
            raise NotFound(_("You have no trip with the number %(number)s.") % {"number": number[:20]})
    else:
        upcoming = upcoming_orders(context.user)
        order = upcoming.filter(id=context.conversation.order_id or 0).first() or upcoming.first()
        if order is None:
            raise NoTrip(_("You have no upcoming trip. Apply for one first."))
    conversation_turn_to(context.conversation, order)
    return order


def trips_open_to(context: TravelContext, action: str) -> list[Order]:
    """Those that this can be done to. One that is over is hardly to be changed, unless it is under discussion."""
    to_come = Q(revision_in_force__end_date__gte=timezone.localdate()) | Q(id=context.conversation.order_id or 0)
    likely = Q(status=Order.Status.APPROVED) if action == "complete" else to_come
    orders = orders_of(context.user).filter(likely, status__in=Order.CHANGEABLE)
    return [order for order in orders if action in order_actions(order, context.user)]


def trip_to_act_on(context: TravelContext, number: str, action: str) -> Order:
    """As `trip_meant`, but among the trips that this can be done to. One that is named is refused with the reason."""
    if not number and (possible := trips_open_to(context, action)):
        number = max(possible, key=lambda order: order.pk == context.conversation.order_id).number
    order = trip_meant(context, number)
    require_possible(order, context.user, action)
    return order
