import asyncio
import time
from dataclasses import dataclass

from django.conf import settings

from apps.intents.recognition import understand
from apps.intents.routing import Routing
from apps.llm.client import close_clients
from apps.runtime.context import NoOutput, RunContext


@dataclass(frozen=True)
class ModelVerdict:
    routing: Routing
    ms: float


def model_verdict(text: str, routing: Routing) -> ModelVerdict | None:
    """L3 on a sentence alone, outside any conversation. Like a message, it gets there only after a miss."""
    if routing.tasks or not settings.GOGO_LLM:
        return None
    started = time.perf_counter()
    return ModelVerdict(asyncio.run(_ask(text, routing)), (time.perf_counter() - started) * 1000)


async def _ask(text: str, routing: Routing) -> Routing:
    try:
        context = RunContext(user_id=0, scope="trial", output=NoOutput())
        return (await understand(context, text, routing, history=[])).routing
    finally:
        await close_clients()
