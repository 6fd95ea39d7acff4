from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from django.core.cache import cache


@dataclass(frozen=True)
class Rate:
    """At most `limit` of something in a window that opens with the first. It holds across processes."""

    name: str
    limit: int
    seconds: int

    def is_used_up(self, who: object) -> bool:
        return self.used(who) >= self.limit

    def used(self, who: object) -> int:
        return int(cache.get(self._key(who), 0))

    def count(self, who: object) -> int:
        """How many there have been, with this one."""
        key = self._key(who)
        while not cache.add(key, 1, self.seconds):
            with suppress(ValueError):  # The window closed between the two calls.
                return cache.incr(key)
        return 1

    def admits(self, who: object) -> bool:
        """Counts and judges in one step, so that requests which come together cannot all pass."""
        return self.count(who) <= self.limit

    def give_back(self, who: object) -> None:
        """Undo one `count`, unless its window has closed."""
        with suppress(ValueError):
            cache.decr(self._key(who))

    def forget(self, who: object) -> None:
        cache.delete(self._key(who))

    def _key(self, who: object) -> str:
        return f"rate:{self.name}:{sha256(repr(who).encode()).hexdigest()[:24]}"
