"""The agents. Their prompts are under prompts/."""

from django.utils.translation import gettext_lazy as _

from apps.agents.tools.bookings import list_bookings, propose_booking
from apps.agents.tools.orders import get_standard, list_orders, propose_order, propose_order_cancellation
from apps.agents.tools.plans import plan_trip
from apps.agents.tools.preferences import recall_preferences, remember_preference
from apps.agents.tools.questions import ask_user
from apps.runtime.agent import Agent
from apps.runtime.delegation import as_tool
from apps.runtime.stored_results import fetch_result

MANAGE = Agent(
    name="manage",
    prompts=("manage", "conduct"),
    tools=(propose_order, propose_order_cancellation, list_orders, get_standard, ask_user, fetch_result),
)
PLAN = Agent(
    name="plan",
    prompts=("plan", "conduct"),
    tools=(plan_trip, propose_order, recall_preferences, ask_user, fetch_result),
    max_steps=15,
)
BOOKING = Agent(
    name="booking",
    prompts=("booking", "conduct"),
    tools=(propose_booking, list_bookings, recall_preferences, ask_user, fetch_result),
)
MASTER = Agent(
    name="master",
    prompts=("master", "conduct"),
    tools=(
        as_tool(
            MANAGE,
            description="Applies for, lists and cancels trips; knows approval status and the user's travel standard.",
            label=_("Working on your trip"),
        ),
        as_tool(PLAN, description="Finds priced plans (tickets and hotel) for a trip.", label=_("Planning")),
        as_tool(BOOKING, description="Books a plan that was shown; lists bookings.", label=_("Working on bookings")),
        remember_preference,
        recall_preferences,
        ask_user,
        fetch_result,
    ),
    max_steps=15,
)

AGENTS = {agent.name: agent for agent in (MASTER, MANAGE, PLAN, BOOKING)}
