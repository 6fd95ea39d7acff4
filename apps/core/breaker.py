from dataclasses import dataclass
from enum import Enum, auto

from django.core.cache import cache

FORGET_FAILURES_SECONDS = 3600


class Admission(Enum):
    REFUSED = auto()
    # Nothing has failed lately, so a success has nothing to clear.
    CLEAN = auto()
    DOUBTFUL = auto()
    PROBE = auto()


@dataclass(frozen=True)
class Breaker:
    """Stops calling what keeps failing. After a rest one call may probe it. Its state is shared by all processes."""

    name: str
    failures: int = 3
    rest_seconds: float = 60

    def is_open(self) -> bool:
        return bool(cache.has_key(self._resting))

    def admit(self) -> Admission:
        failed = cache.get(self._failed, 0)
        if failed < self.failures:
            return Admission.DOUBTFUL if failed else Admission.CLEAN
        # The probe starts another rest, which keeps everyone else out until it has succeeded.
        return Admission.PROBE if cache.add(self._resting, True, self.rest_seconds) else Admission.REFUSED

    def succeeded(self) -> None:
        cache.delete_many([self._failed, self._resting])

    def failed(self) -> None:
        cache.add(self._failed, 0, FORGET_FAILURES_SECONDS)
        if cache.incr(self._failed, ignore_key_check=True) >= self.failures:  # type: ignore[call-arg]
            cache.set(self._resting, True, self.rest_seconds)

    @property
    def _failed(self) -> str:
        return f"breaker:{self.name}:failed"

    @property
    def _resting(self) -> str:
        return f"breaker:{self.name}:resting"
