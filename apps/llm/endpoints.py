from dataclasses import dataclass, field
from enum import StrEnum

from apps.llm.profiles import Profile


class ModelRole(StrEnum):
    STRONG = "strong"
    # For short, regular jobs, where a cheaper model will do.
    STABLE = "stable"


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)
    api_key: str = field(repr=False)
    model: str
    profile: Profile
