import asyncio

from apps.core.breaker import Admission, Breaker
from apps.llm.messages import Reply, ToolCall
from apps.runtime.calls import UNAVAILABLE
from apps.runtime.context import Turn
from apps.runtime.hooks.base import Hook, Proceed
from apps.runtime.tools import Result


class ToolBreaker(Hook):
    """After three outages in a row, a group's tools are withdrawn for a minute. Then one call probes it."""

    def __init__(self, rest_seconds: float = 60) -> None:
        self.rest_seconds = rest_seconds

    async def around_step(self, turn: Turn, proceed: Proceed[Reply]) -> Reply:
        if groups := {tool.group for tool in turn.agent.tools if tool.group}:
            turn.withdrawn_groups = await asyncio.to_thread(lambda: {g for g in groups if self._breaker(g).is_open()})
        return await proceed()

    async def around_tool(self, turn: Turn, call: ToolCall, proceed: Proceed[Result]) -> Result:
        group = next((tool.group for tool in turn.agent.tools if tool.name == call.name), "")
        if not group:
            return await proceed()
        breaker = self._breaker(group)
        admission = Admission.REFUSED if group in turn.withdrawn_groups else await asyncio.to_thread(breaker.admit)
        if admission is Admission.REFUSED:
            return Result(UNAVAILABLE, failed=True)
        result = await proceed()
        if result.outage:
            await asyncio.to_thread(breaker.failed)
        elif admission is not Admission.CLEAN:
            await asyncio.to_thread(breaker.succeeded)
        return result

    def _breaker(self, group: str) -> Breaker:
        return Breaker(f"tools-{group}", rest_seconds=self.rest_seconds)
