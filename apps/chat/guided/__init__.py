"""Answers with no model: one small handler for each intent, calling the agents' own tool functions."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.agents.cards.intent_choice import INTENT_CHOICE
from apps.agents.context import Answer, TravelContext
from apps.chat.guided import approvals, bookings, claims, info, master, orders, plans, trips
from apps.chat.guided.base import Handler, starters
from apps.core.errors import Refusal
from apps.intents.catalogue import ASKING, ROUTINE_QUERIES, Intent
from apps.intents.parsing import Slots
from apps.intents.routing import Routing, Task, route

HANDLERS: dict[Intent, Handler] = {
    intent: handler
    for module in (master, orders, plans, bookings, claims, info)
    for intent, handler in module.HANDLERS.items()
}
# These need no model even when there is one.
FAST_LANE = {Intent.GREETING, *ROUTINE_QUERIES}
# Offered after an abstention, where there is nothing better to go on.
USUAL = [Intent.TRAVEL_APPLICATION, Intent.ITINERARY_PLANNING, Intent.TRAVEL_ORDER_QUERY]
OFFERED = 3


def answer(context: TravelContext, text: str, routing: Routing) -> Answer:
    intent = routing.intents[0] if routing.tasks else None
    if intent is None and (request := trips.request_picked(context, text, routing.slots)) and request != text:
        return answer_part(context, request)
    try:
        if intent is None and approvals.asks_for_a_decision(text):
            return approvals.decide(context, text)
        if intent in {None, Intent.TRAVEL_MODIFY} and orders.amend_open_form(context, text, routing.slots):
            return Answer(_("Here is the application with that change."))
        if intent in {None, Intent.TRAVEL_MODIFY} and (
            changing := bookings.change_booking(context, text, routing.slots)
        ):
            return changing
        if intent is None and (picked := bookings.pick_from_plans(context, text, routing.slots)):
            return picked
        if intent:
            return HANDLERS.get(intent, _not_offered)(context, text, routing.slots)
    except Refusal as refusal:
        return Answer(str(refusal))
    offered: list[Intent] = [
        intent for intent in (*routing.likeliest, *USUAL) if intent in HANDLERS and intent != Intent.GREETING
    ]
    INTENT_CHOICE.offer(context, text, list(dict.fromkeys(offered))[:OFFERED])
    return Answer(_("I am not sure what you would like. Choose one, or say it another way."))


def answer_part(context: TravelContext, part: Task | str) -> Answer:
    """One of a message's several requests, whose intent may be known already."""
    text = part if isinstance(part, str) else part.text
    routing = route(text, today=timezone.localdate())
    return answer(context, text, routing if isinstance(part, str) else replace(routing, tasks=(part,)))


def asking_last(tasks: Sequence[Task]) -> list[Task]:
    """What needs no answer from the user is done before the run pauses for one."""
    return sorted(tasks, key=lambda task: task.intent in ASKING)


def _not_offered(context: TravelContext, text: str, slots: Slots) -> Answer:
    return Answer(_("I cannot help with that. Here is what I can do:"), starters())
