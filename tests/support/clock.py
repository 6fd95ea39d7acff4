"""Another time than the machine's. As a program it is `gogo` at that time: python -m tests.support.clock TIME serve"""

import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from django.utils import timezone


class Clock:
    def __init__(self, moment, is_steady):
        self.moment, self.is_steady, self.set_at = moment, is_steady, datetime.now(UTC)

    def advance(self, period):
        self.moment += period

    def now(self, zone):
        if self.is_steady:
            self.advance(timedelta(microseconds=1))
            return self.moment.astimezone(zone)
        return (self.moment + (datetime.now(UTC) - self.set_at)).astimezone(zone)


class LikeDatetime(type):
    def __instancecheck__(cls, instance):
        return isinstance(instance, datetime)


@contextmanager
def clock_from(moment, *, is_steady=False):
    """For the whole process. A steady clock hardly moves unless it is advanced, however slow the machine is.

    Fields keep `timezone.now` itself as their default, so it is the class behind that function that is replaced.
    """
    clock = Clock(moment, is_steady)
    timezone.datetime = LikeDatetime("Shifted", (datetime,), {"now": staticmethod(lambda tz=None: clock.now(tz))})
    try:
        yield clock
    finally:
        timezone.datetime = datetime


if __name__ == "__main__":
    from gogo_site.cli import gogo

    with clock_from(datetime.fromisoformat(sys.argv.pop(1))):
        gogo()
