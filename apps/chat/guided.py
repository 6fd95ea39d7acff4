"""Answers with no model: one small handler for each intent, calling the agents' own tool functions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.agents.cards.intent_choice import INTENT_CHOICE
from apps.agents.cards.orders import ORDER_FORM
from apps.agents.context import Answer, TravelContext
from apps.agents.tools import bookings, orders, plans, preferences
from apps.agents.tools.trips import NoTrip
from apps.conversations.cards import card_supersede
from apps.conversations.selectors import open_cards
from apps.core.errors import Refusal
from apps.intents.catalogue import Intent
from apps.intents.parsing import Slots, parse_ordinal
from apps.intents.routing import SEARCHES, Router, Routing, Task, route
from apps.orders.selectors import upcoming_orders
from apps.orders.trip_request import LONGEST_PURPOSE

Handler = Callable[[TravelContext, str, Slots], Answer]

ROUTINE_QUERIES = {Intent.TRAVEL_ORDER_QUERY, Intent.APPROVAL_QUERY, Intent.BOOKING_QUERY}
# These need no model even when there is one.
FAST_LANE = {Intent.GREETING, *ROUTINE_QUERIES}
ASKING = {Intent.TRAVEL_APPLICATION, Intent.TRAVEL_CANCEL, Intent.ITINERARY_PLANNING, Intent.BOOKING, *SEARCHES}
# Offered after an abstention, where there is nothing better to go on.
USUAL = [Intent.TRAVEL_APPLICATION, Intent.ITINERARY_PLANNING, Intent.TRAVEL_ORDER_QUERY]
OFFERED = 3

_REMEMBER = re.compile(
    r"^\s*(?:(?:请|帮我)?(?:记住|记一下|记下)|(?:please )?remember(?: that)?)[\s,，:：]*", re.IGNORECASE
)
_BARE_WEEKDAY = re.compile(
    r"(?:周|星期|礼拜)[一二三四五六日天]|(?:mon|tues|wednes|thurs|fri|satur|sun)day", re.IGNORECASE
)
_NAMES_A_WEEK = re.compile(r"[下本这上]个?(?:周|星期|礼拜)|\b(?:next|this)\b", re.IGNORECASE)
_ASKS_FOR_PREFERENCES = re.compile(
    r"我的(?:出行|差旅)?偏好(?!是[^什啥])|\bmy (?:travel )?preferences\b(?! are \w)", re.IGNORECASE
)


def answer(context: TravelContext, text: str, routing: Routing) -> Answer:
    intent = routing.intents[0] if routing.tasks else None
    try:
        if intent in {None, Intent.TRAVEL_MODIFY} and _amend_open_form(context, text, routing.slots):
            return Answer(_("Here is the application with that change."))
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


def starters() -> list[str]:
    return [_("Apply for a business trip"), _("Plan my trip"), _("Show my trips"), _("Show my bookings")]


def _greet(context: TravelContext, text: str, slots: Slots) -> Answer:
    return Answer(
        _("Tell me where you are going, when and why. I will file the application, then plan and book."), starters()
    )


def _not_offered(context: TravelContext, text: str, slots: Slots) -> Answer:
    return Answer(_("I cannot help with that. Here is what I can do:"), starters())


def _apply(context: TravelContext, text: str, slots: Slots) -> Answer:
    orders.propose_order.function(
        context,
        origin=slots.origin or slots.unknown_origin or "",
        destination=slots.destination or slots.unknown_destination or "",
        start_date=slots.start_date,
        end_date=slots.end_date,
        purpose=(slots.purpose or "")[:LONGEST_PURPOSE],
    )
    return Answer(_("Here is the application. Check it, fill in anything missing, and submit."))


def _amend_open_form(context: TravelContext, text: str, slots: Slots) -> bool:
    """For 改到周五 while a form is open. A weekday is read in the week of the trip, which keeps its length."""
    forms = list(open_cards(context.conversation.id).filter(kind=ORDER_FORM.name))
    if len(forms) != 1 or not (slots.origin or slots.destination or slots.start_date or slots.end_date):
        return False
    shown = forms[0].values
    start, end = (date.fromisoformat(shown[name]) if shown[name] else None for name in ("start_date", "end_date"))
    if start and _BARE_WEEKDAY.search(text) and not _NAMES_A_WEEK.search(text):
        monday = max(start - timedelta(start.weekday()), timezone.localdate())
        slots = Router.current().read(text, monday if slots.start_date else start).slots
    if start and end and slots.start_date:
        end += slots.start_date - start
    card_supersede(forms[0])
    orders.propose_order.function(
        context,
        origin=slots.origin or shown["origin"] or "",
        destination=slots.destination or shown["destination"] or "",
        start_date=slots.start_date or start,
        end_date=slots.end_date or end,
        purpose=shown["purpose"] or "",
    )
    return True


def _cancel(context: TravelContext, text: str, slots: Slots) -> Answer:
    orders.propose_order_cancellation.function(context, _order_named(context, text, slots))
    return Answer(_("Please confirm that this is the trip to cancel."))


def _list_orders(context: TravelContext, text: str, slots: Slots) -> Answer:
    if orders.list_orders.function(context):
        return Answer(_("Here are your latest trips, and where each one stands."))
    return Answer(_("You have no trips yet."), starters()[:1])


def _plan(context: TravelContext, text: str, slots: Slots) -> Answer:
    try:
        plans.plan_trip.function(context, _order_named(context, text, slots))
    except NoTrip:
        _apply(context, text, Slots(slots.origin, slots.destination, slots.start_date, slots.end_date))
        return Answer(_("A plan needs a trip. Submit this application first, and then I can plan it."))
    return Answer(_("Here are the plans for %(order)s. Choose one.") % {"order": context.conversation.order})


def _book(context: TravelContext, text: str, slots: Slots) -> Answer:
    bookings.propose_booking.function(context, parse_ordinal(text), _order_named(context, text, slots))
    return Answer(_("Check it, and confirm to book."))


def _list_bookings(context: TravelContext, text: str, slots: Slots) -> Answer:
    if bookings.list_bookings.function(context):
        return Answer(_("Here are your latest bookings."))
    return Answer(_("You have no bookings yet."))


def _standard(context: TravelContext, text: str, slots: Slots) -> Answer:
    trip = context.conversation.order
    city = slots.destination or slots.unknown_destination or (trip.revision.destination.name if trip else None)
    if city is None:
        return Answer(_("Standards depend on the city. Ask like this:"), [_("What is my hotel cap in Beijing?")])
    return Answer(_("For grade %(grade)s in %(city)s: %(standard)s.") % orders.get_standard.function(context, city))


def _preference(context: TravelContext, text: str, slots: Slots) -> Answer:
    if _ASKS_FOR_PREFERENCES.search(text):
        return Answer(_("Everything that I remember is under [Preferences](/preferences/)."))
    preferences.remember_preference.function(context, _REMEMBER.sub("", text))
    return Answer(
        _("I have noted it. Without a model, plans follow only the settings under [Preferences](/preferences/).")
    )


def _order_named(context: TravelContext, text: str, slots: Slots) -> str:
    """Its number, if the message gives that or a destination. Otherwise the tools take the trip under discussion."""
    if number := re.search(r"[Tt][0-9]{6,}", text):
        return number[0]
    if not slots.destination:
        return ""
    going_there = [
        order for order in upcoming_orders(context.user) if order.revision.destination.name == slots.destination
    ]
    if slots.start_date:
        going_there = [
            each for each in going_there if each.revision.start_date <= slots.start_date <= each.revision.end_date
        ]
    if not going_there:
        raise NoTrip(_("You have no such upcoming trip."))
    return max(going_there, key=lambda order: order.pk == context.conversation.order_id).number


HANDLERS: dict[Intent, Handler] = {
    Intent.GREETING: _greet,
    Intent.TRAVEL_APPLICATION: _apply,
    Intent.TRAVEL_CANCEL: _cancel,
    Intent.TRAVEL_ORDER_QUERY: _list_orders,
    Intent.APPROVAL_QUERY: _list_orders,
    Intent.ITINERARY_PLANNING: _plan,
    **dict.fromkeys(SEARCHES, _plan),
    Intent.BOOKING: _book,
    Intent.BOOKING_QUERY: _list_bookings,
    Intent.POLICY_QUERY: _standard,
    Intent.PREFERENCE: _preference,
}
