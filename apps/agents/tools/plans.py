"""Two tools take a plan from start to finish. None is for bookkeeping: code ticks the steps off."""

from datetime import date
from typing import Annotated

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from apps.agents.context import TravelContext
from apps.agents.planning.briefs import draft_brief, notebook_brief, shortlist, trip_brief
from apps.agents.planning.notebook import planner_for, show_plans, write_steps
from apps.agents.planning.review import review
from apps.agents.tools import orders
from apps.agents.tools.trips import OrderNumber, trip_meant
from apps.core.errors import WrongState
from apps.core.threads import in_thread
from apps.planning.demands import Change, Demands
from apps.planning.models import Notebook
from apps.planning.planner import Planner, Request
from apps.planning.steps import NewStep
from apps.runtime.tools import Effect, Pause, tool

Score = Annotated[float, Field(ge=0, le=100)]
ShortText = Annotated[str, Field(max_length=400)]


@tool(Effect.PROPOSES, _("Making a plan"))
def make_plan(
    context: TravelContext,
    steps: Annotated[list[NewStep] | None, "Omit for search, rank, review", Field(max_length=10)] = None,
    musts: Demands | None = None,
    wishes: Annotated[str, "What the user would merely like, in their words", Field(max_length=300)] = "",
    changes: Annotated[list[Change] | None, "To a plan that was shown; the rest is kept", Field(max_length=6)] = None,
    option: Annotated[int | None, "Which plan the changes are to"] = None,
    start_over: Annotated[bool, "Forget earlier musts and wishes"] = False,
    order: OrderNumber = "",
) -> str:
    """Begin or revise the planning of a trip. It searches, and lists the candidates."""
    planner = planner_for(context, trip_meant(context, order))
    request = Request(musts or Demands(), tuple(changes or ()), option, wishes, start_over)
    write_steps(context, planner, request, steps or ())
    about, pool = trip_brief(planner.trip), planner.pool
    if planner.steps.next("search") or pool is None:
        pool = planner.search()
    parts = [] if context.active and about in context.active.notes else [about]
    parts += [notebook_brief(planner.notebook, planner.trip), shortlist(planner, pool), "Next call rank_plans."]
    return "\n".join(parts)


@tool(Effect.PROPOSES, _("Ranking and reviewing"), asks_model=True)
async def rank_plans(
    context: TravelContext,
    scores: Annotated[dict[str, Score] | None, "New preference scores, 0-100, by id", Field(max_length=100)] = None,
    exclude: Annotated[list[str] | None, "Ids that must not be used", Field(max_length=50)] = None,
) -> str:
    """Combine the candidates into the best plans, have them reviewed, and show them."""
    planner = await in_thread(_under_way, context)
    draft = await in_thread(planner.rank, {id: round(score) for id, score in (scores or {}).items()}, exclude or ())
    if await in_thread(planner.settle, draft, *await review(context, planner, draft)):
        await in_thread(show_plans, context, planner, draft)
        shown = draft.model_copy(update={"options": [option for option in draft.options if option.is_feasible]})
        left = [step.title for step in planner.steps.all if step.is_open]
        todo = f"Do what is left ({'; '.join(left)}), then summarise." if left else "Now summarise."
        return f"The user is shown these plans.\n{draft_brief(shown)}\n{todo}"
    parts = [f"Review {planner.notebook.repairs} failed.", draft_brief(draft)]
    if any(finding.search_again for finding in draft.failures):
        parts.append(await in_thread(lambda: shortlist(planner, planner.search(fresh=True))))
    return "\n".join([*parts, "To repair, call rank_plans: what was faulted is excluded for you."])


@tool(Effect.PROPOSES, orders.propose_order.label)
def propose_order(
    context: TravelContext,
    destination: ShortText = "",
    origin: Annotated[ShortText, "Omit for the home city"] = "",
    start_date: date | None = None,
    end_date: date | None = None,
    purpose: ShortText = "",
) -> Pause:
    """Show an application form for a new trip. Omit what the user did not say."""
    # The same form as the manage agent's, without the many arguments that the user can also fill in on it.
    return orders.propose_order.function(
        context, destination=destination, origin=origin, start_date=start_date, end_date=end_date, purpose=purpose
    )


def _under_way(context: TravelContext) -> Planner:
    """A model that skips making the plan gets the usual one."""
    planner = planner_for(context, trip_meant(context, ""))
    if planner.notebook.phase == Notebook.Phase.SUMMARISE:
        raise WrongState("This plan is finished. Tell the user how it went.")
    if planner.notebook.phase == Notebook.Phase.PLAN:
        write_steps(context, planner, Request())
    return planner
