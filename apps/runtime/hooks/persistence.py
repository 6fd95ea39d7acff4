import json

from django.utils import timezone

from apps.core.threads import in_thread
from apps.llm.errors import Failure, ProviderError
from apps.runtime.context import Outcome, Turn
from apps.runtime.history import exchange_starts, repaired
from apps.runtime.hooks.base import Hook, Proceed
from apps.runtime.models import WorkingMemory


class Persistence(Hook):
    """Loads an agent's working memory before its turn, and saves it however the turn ends."""

    async def around_agent(self, turn: Turn, proceed: Proceed[Outcome]) -> Outcome:
        memory_id = await in_thread(_load, turn)
        try:
            return await proceed()
        except ProviderError as error:
            if error.failure is Failure.FILTERED:
                _drop_refused(turn)
            raise
        finally:
            await in_thread(_save, turn, memory_id)


def _load(turn: Turn) -> int:
    memory, _ = WorkingMemory.objects.get_or_create(
        user_id=turn.context.user_id, scope=turn.context.scope, agent=turn.agent.name, session=turn.session
    )
    turn.history, turn.bookmarks = json.loads(memory.history), memory.bookmarks
    return memory.pk


def _save(turn: Turn, memory_id: int) -> None:
    # An update, so that a memory which was deleted meanwhile stays deleted.
    WorkingMemory.objects.filter(id=memory_id).update(
        history=json.dumps(repaired(turn.history), ensure_ascii=False),
        bookmarks=turn.bookmarks,
        updated_at=timezone.now(),
    )


def _drop_refused(turn: Turn) -> None:
    """Whatever a filter refused would be refused in every later request too."""
    starts = exchange_starts(turn.history)
    # If the very first request was refused, the cause may be the end of the previous exchange, never sent before.
    suspects = 2 if turn.history and turn.history[-1]["role"] == "user" else 1
    del turn.history[starts[-suspects] if len(starts) >= suspects else 0 :]
