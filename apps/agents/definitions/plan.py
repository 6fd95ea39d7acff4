from django.utils.translation import gettext_lazy as _

from apps.agents.planning.phases import Phases
from apps.agents.tools.destinations import check_visa
from apps.agents.tools.plans import make_plan, propose_order, rank_plans
from apps.agents.tools.questions import ask_user
from apps.agents.tools.searches import search_offers
from apps.agents.tools.skills import SKILL_TOOLS
from apps.runtime.agent import Agent
from apps.runtime.delegation import as_tool
from apps.runtime.stored_results import fetch_result

PLAN = Agent(
    name="plan",
    prompts=("plan", "conduct"),
    tools=(
        make_plan,
        rank_plans,
        search_offers,
        check_visa,
        propose_order,
        ask_user,
        *SKILL_TOOLS,
        fetch_result,
    ),
    max_steps=15,
    thinking=2048,
    hooks=(Phases(),),
)
DELEGATE = as_tool(
    PLAN,
    description="Plans a trip's tickets and hotel, changes a plan that was shown, and searches for any of them.",
    label=_("Planning"),
)
