"""One task stores and announces the events of all of a process's runs, so that a token is not a row or a query."""

import asyncio
import contextvars
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.db import DatabaseError

from apps.conversations.events import (
    Batch,
    NewEvent,
    channel_layer,
    conversation_group,
    events_store_at_once,
    more_events,
)
from apps.core.outages import OUTAGES
from apps.core.threads import in_thread

logger = logging.getLogger(__name__)

ROUND_SECONDS = 0.1
# With more runs than this waiting, they take turns, and each gets larger batches less often.
RUNS_A_ROUND = 8


@dataclass(eq=False)
class Backlog:
    """A run's events that are not stored yet."""

    conversation_id: UUID
    run_id: UUID
    events: list[NewEvent] = field(default_factory=list)


class EventWriter:
    def __init__(self) -> None:
        # In the order of their turns.
        self._waiting: dict[Backlog, None] = {}
        self._urgent: set[Backlog] = set()
        self._hurry = asyncio.Event()
        self._storing = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    def take(self, backlog: Backlog, *, at_once: bool = False) -> None:
        self._waiting[backlog] = None
        if at_once:
            self._urgent.add(backlog)
            self._hurry.set()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._keep_writing(), context=contextvars.Context())

    async def release(self, backlog: Backlog) -> None:
        """Once this returns, whatever is left in the backlog is its owner's to store."""
        async with self._storing:
            self._waiting.pop(backlog, None)
            self._urgent.discard(backlog)

    async def _keep_writing(self) -> None:
        next_round = 0.0
        while self._waiting:
            async with self._storing:
                self._hurry.clear()
                due, self._urgent = list(self._urgent), set()
                if time.monotonic() >= next_round:
                    next_round = time.monotonic() + ROUND_SECONDS
                    due += [backlog for backlog in self._waiting if backlog not in due][:RUNS_A_ROUND]
                announcements = await self._store(due) if due else {}
            for conversation_id, announcement in announcements.items():
                with suppress(*OUTAGES, OSError):  # Sockets also look by themselves.
                    await channel_layer().group_send(conversation_group(conversation_id), announcement)
            with suppress(TimeoutError):
                async with asyncio.timeout(next_round - time.monotonic()):
                    await self._hurry.wait()

    async def _store(self, due: list[Backlog]) -> dict[UUID, dict[str, str]]:
        batches = [Batch(backlog.conversation_id, backlog.events, backlog.run_id) for backlog in due]
        for backlog in due:
            backlog.events = []
            del self._waiting[backlog]
        try:
            stored = await in_thread(events_store_at_once, batches)
        except DatabaseError as error:
            logger.warning("The runs' events will be stored later: %s", error)
            stored = {}
        for backlog, batch in zip(due, batches, strict=True):
            if backlog.run_id not in stored:
                backlog.events[:0] = batch.events
                self.take(backlog)
        return {each.conversation_id: more_events(stored[each.run_id]) for each in due if each.run_id in stored}


_writers: dict[asyncio.AbstractEventLoop, EventWriter] = {}


def event_writer() -> EventWriter:
    loop = asyncio.get_running_loop()
    return _writers.get(loop) or _writers.setdefault(loop, EventWriter())
