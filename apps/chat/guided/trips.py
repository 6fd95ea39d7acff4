"""Which trip a message names."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from apps.agents.context import TravelContext
from apps.agents.tools.trips import NoTrip, trips_open_to
from apps.chat.guided.order_wording import ORDER_NUMBER
from apps.conversations.selectors import last_suggestions
from apps.intents.parsing import Slots, parse_ordinal
from apps.orders.models import Order
from apps.orders.selectors import order_id_in, orders_of, upcoming_orders

_RULES_OUT = re.compile(r"不|别|除了|\bnot\b|n['’]t\b|\bexcept\b", re.IGNORECASE)


class WhichTrip(Exception):
    def __init__(self, orders: list[Order]) -> None:
        self.orders = orders


def order_named(context: TravelContext, text: str, slots: Slots) -> str:
    """Its number, if the message gives that or describes it. Otherwise the tools take the trip under discussion."""
    if number := ORDER_NUMBER.search(text):
        return number[0]
    upcoming = list(upcoming_orders(context.user))
    described = trips_described(upcoming, text, slots)
    if slots.destination and not described:
        raise NoTrip(_("You have no such upcoming trip."))
    if not described or (not slots.destination and described == upcoming):
        return ""
    return max(described, key=lambda order: order.pk == context.conversation.order_id).number


def order_named_to(action: str, context: TravelContext, text: str, slots: Slots) -> str:
    """As `order_named`, among the trips that this can be done to. Where that would be a guess, raises WhichTrip."""
    if number := ORDER_NUMBER.search(text):
        return number[0]
    possible = trips_open_to(context, action)
    described = trips_described(possible, text, slots)
    discussed = [order for order in described if order.pk == context.conversation.order_id]
    if len(meant := discussed or described) == 1:
        return meant[0].number
    if described or (possible and not slots.destination):
        raise WhichTrip(described or possible)
    return order_named(context, text, slots)


def request_picked(context: TravelContext, text: str, slots: Slots) -> str | None:
    """Straight after "Which trip do you mean?", the suggested request for the trip that 重庆那趟 describes."""
    requests = {
        order_id_in(number[0]): request
        for request in last_suggestions(context.conversation)
        if (number := ORDER_NUMBER.search(request))
    }
    if len(requests) < 2 or _RULES_OUT.search(text):
        return None
    if number := ORDER_NUMBER.search(text):
        return requests.get(order_id_in(number[0]))
    if position := parse_ordinal(text):
        return dict(enumerate(requests.values(), 1)).get(position)
    described = trips_described(orders_of(context.user).filter(id__in=requests), text, slots)
    return requests[described[0].pk] if len(described) == 1 else None


def trips_described(orders: Iterable[Order], text: str, slots: Slots) -> list[Order]:
    """Those that go to the city, include the day and have the traveller that the message gives, if it does."""
    found = list(orders)
    travellers = {person for order in found for person in order.revision.people}
    if named := {person for person in travellers if person.name[1:] and person.name.lower() in text.lower()}:
        found = [order for order in found if named & {*order.revision.people}]
    if slots.destination:
        found = [order for order in found if slots.destination in [city.name for city in order.revision.cities]]
    if slots.start_date:
        found = [order for order in found if order.revision.start_date <= slots.start_date <= order.revision.end_date]
    return found
