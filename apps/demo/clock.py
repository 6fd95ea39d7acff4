"""Living through the past. The services rightly refuse to book it, and the audit log to be redated."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta, tzinfo
from typing import Self

from django.utils import timezone

# It yields the day of its next step, counted from today, and takes that step when it is resumed.
Story = Iterator[int]
OFFICE_OPENS, BETWEEN_STORIES = time(9, 5), timedelta(minutes=23)


def live_through(stories: Iterable[Story]) -> None:
    """Take every step before today, in order of time. A story that reaches today stops there, in someone's queue."""
    opening = timezone.make_aware(datetime.combine(timezone.localdate(), OFFICE_OPENS))
    steps = [(next(story), index, story) for index, story in enumerate(stories)]
    heapq.heapify(steps)
    while steps and steps[0][0] < 0:
        day, index, story = heapq.heappop(steps)
        with _clock_at(opening + timedelta(day) + index * BETWEEN_STORIES):
            if (next_day := next(story, None)) is not None:
                heapq.heappush(steps, (next_day, index, story))


@contextmanager
def _clock_at(moment: datetime) -> Iterator[None]:
    """For the whole process, so only before it serves.

    Fields keep `timezone.now` itself as their default, so it is the clock behind that function that is replaced.
    """
    behind = timezone.now() - moment

    class Earlier(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Self:
            return datetime.now(tz) - behind  # type: ignore[return-value]

    vars(timezone)["datetime"] = Earlier
    try:
        yield
    finally:
        vars(timezone)["datetime"] = datetime
