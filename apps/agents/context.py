from dataclasses import dataclass, field

from apps.accounts.models import User
from apps.conversations.models import Card, Conversation, Run
from apps.runtime.context import RunContext


@dataclass(kw_only=True)
class TravelContext(RunContext):
    """The only source of identity for a tool. The trip under discussion is `conversation.order`."""

    user: User
    conversation: Conversation
    run: Run
    # Those made so far in this run.
    cards: list[Card] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    """Words that code wrote, and what the user might say next."""

    text: str
    suggestions: list[str] = field(default_factory=list)
