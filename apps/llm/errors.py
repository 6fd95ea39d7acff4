import re
from enum import StrEnum

from apps.core.redaction import redact
from apps.core.text import shortened, storable
from apps.llm.profiles import Profile


class Failure(StrEnum):
    UNREACHABLE = "unreachable"
    THROTTLED = "throttled"
    TIMED_OUT = "timed_out"
    CUT = "cut"
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    NO_SUCH_MODEL = "no_such_model"
    RESTING = "resting"
    # These are about one request, and say nothing of the provider's health.
    BAD_REQUEST = "bad_request"
    FILTERED = "filtered"
    OVERFLOW = "overflow"
    TOO_LONG = "too_long"
    GARBLED = "garbled"


BEGUN = {Failure.TIMED_OUT, Failure.CUT, Failure.TOO_LONG}
WORTH_RETRYING = {Failure.GARBLED, Failure.UNREACHABLE, Failure.THROTTLED, Failure.CUT}
ABOUT_THE_REQUEST = {Failure.BAD_REQUEST, Failure.FILTERED, Failure.OVERFLOW, Failure.TOO_LONG, Failure.GARBLED}

_FILTERED = re.compile(r"data_?inspection_?failed|content exists risk|content_filter|content_policy", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|exceeds the context window"
    r"|range of input length",
    re.IGNORECASE,
)
_BY_STATUS = {
    401: Failure.BAD_KEY,
    402: Failure.NO_CREDIT,
    403: Failure.BAD_KEY,
    404: Failure.NO_SUCH_MODEL,
    408: Failure.UNREACHABLE,
    429: Failure.THROTTLED,
}


class ProviderError(Exception):
    """Its detail is for administrators. Users are told only the kind of failure."""

    def __init__(self, failure: Failure, detail: str = "") -> None:
        self.failure = failure
        self.detail = shortened(redact(storable(detail)), 500)
        super().__init__(f"{failure}: {self.detail}" if detail else failure)


def classify(status: int | None, body: str, profile: Profile) -> ProviderError:
    """By the body first: one kind of error comes under several statuses, and inside a stream under none."""
    if _FILTERED.search(body):
        failure = Failure.FILTERED
    elif _OVERFLOW.search(body):
        failure = Failure.OVERFLOW
    elif "insufficient_quota" in body:
        failure = Failure.THROTTLED if profile.quota_is_throttle else Failure.NO_CREDIT
    elif "Arrearage" in body:
        failure = Failure.NO_CREDIT
    elif status is None or status >= 500:
        failure = Failure.UNREACHABLE
    else:
        failure = _BY_STATUS.get(status, Failure.BAD_REQUEST)
    return ProviderError(failure, f"{status or 'In the stream'}: {body}")
