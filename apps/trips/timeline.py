"""What plans, bookings and claims add to a trip's page. `parts` gathers it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True)
class Section:
    """The template also gets the request's context, and `order`."""

    template: str
    context: dict[str, Any] = field(default_factory=dict)
    # Tickets in hand matter more than the plans that led to them.
    comes_first: bool = False


@dataclass(frozen=True)
class Entry:
    at: datetime
    text: str
    detail: str = ""
    url: str = ""
    tone: Literal["", "good", "bad"] = ""
