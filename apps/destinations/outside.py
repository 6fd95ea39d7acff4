"""One read from an outside service: cached, bounded in time and size, and behind a breaker."""

import json
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeVar

import httpx2
from django.core.cache import cache

from apps.core.breaker import Admission, Breaker

logger = logging.getLogger(__name__)
T = TypeVar("T")

SECONDS = 5.0
LARGEST_REPLY = 256 * 1024


class Outage(Exception):
    """The service is down, refuses our key, is out of quota, or answers with nonsense."""


class NoAnswer(Exception):
    """The service works, and has nothing on this question."""


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    keep_seconds: int

    def get(
        self, read: Callable[[Any], T], params: Mapping[str, str], *, headers: Mapping[str, str] | None = None
    ) -> T:
        """`read` makes the answer from the reply's JSON. A reply that it cannot read is an outage, and is not kept."""
        key = f"{self.name}:{sha256(repr((self.url, params)).encode()).hexdigest()[:24]}"
        if (kept := cache.get(key)) is not None:
            return read(kept)
        breaker = Breaker(self.name)
        admission = breaker.admit()
        if admission is Admission.REFUSED:
            raise Outage
        try:
            reply = self._fetch(params, headers)
            answer = read(reply)
        except NoAnswer:
            breaker.succeeded()
            raise
        except (Outage, httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
            # An HTTP library's message may quote the address, and the key in it.
            cause = error if isinstance(error, Outage) else type(error).__name__
            logger.warning("The %s service failed: %s", self.name, cause)
            breaker.failed()
            raise Outage from None
        if admission is not Admission.CLEAN:
            breaker.succeeded()
        cache.set(key, reply, self.keep_seconds)
        return answer

    def _fetch(self, params: Mapping[str, str], headers: Mapping[str, str] | None) -> Any:
        deadline, body = time.monotonic() + SECONDS, b""
        with httpx2.stream("GET", self.url, params=params, headers=headers, timeout=SECONDS) as response:
            if response.status_code in {400, 404, 422}:
                logger.warning("The %s service did not take a question: HTTP %s", self.name, response.status_code)
                raise NoAnswer
            if response.status_code != 200:
                raise Outage(f"HTTP {response.status_code}")
            for piece in response.iter_bytes():
                body += piece
                if len(body) > LARGEST_REPLY or time.monotonic() > deadline:
                    raise Outage("its reply is too long or too slow")
        return {**json.loads(body), "fetched_at": time.time()}
