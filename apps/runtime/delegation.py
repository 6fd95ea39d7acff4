import asyncio
from typing import Annotated, Any

from django.conf import settings
from django_stubs_ext import StrOrPromise
from pydantic import Field

from apps.runtime.agent import Agent
from apps.runtime.context import Ending, RunContext
from apps.runtime.loop import run_agent
from apps.runtime.tools import AWAITING, Effect, Result, Tool


def as_tool(agent: Agent, *, description: str, label: StrOrPromise) -> Tool[Any]:
    """An agent as a tool of another. Its steps are shown to the user, and its prose goes to its caller."""

    async def delegate(
        context: RunContext,
        message: str,
        session_id: Annotated[str, "Usually omitted", Field(max_length=64)] = "",
    ) -> Result:
        try:
            async with asyncio.timeout(2 * settings.GOGO_LLM_CALL_SECONDS):
                outcome = await run_agent(agent, context, message, session=session_id, speaks=False)
        except TimeoutError:
            return Result("It ran out of time and did not finish. Tell the user so.", failed=True)
        if outcome.ending is Ending.PAUSED:
            return Result(f"{AWAITING} {outcome.text}", pauses=True, prose=outcome.text)
        if outcome.ending is Ending.UNFINISHED:
            return Result(f"It could not finish. Tell the user so. {outcome.text}".strip(), failed=True)
        return Result(outcome.text or "Done, with nothing to add.", prose=outcome.text)

    return Tool(f"{agent.name}_agent", description, label, Effect.DELEGATES, delegate)
