from datetime import timedelta
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.agents.context import Answer, TravelContext
from apps.conversations.cards import card_create
from apps.conversations.models import Card

DISMISS = "dismiss"


class CardKind:
    name: ClassVar[str]
    # The first is what "yes" means. A card with none only shows something.
    actions: ClassVar[tuple[str, ...]] = ()
    # Whether the run ends to wait for the answer.
    asks: ClassVar[bool] = True
    # Whether a plain yes or no in the chat answers it. Spending money still takes the button.
    is_confirmation: ClassVar[bool] = False
    spends_money: ClassVar[bool] = False
    # Whether the answer to it repeats what it said.
    folds_when_used: ClassVar[bool] = False
    # The values that the user may change. Any others that they send are ignored.
    editable: ClassVar[tuple[str, ...]] = ()
    lifetime: ClassVar[timedelta] = timedelta(days=1)

    def create(self, context: TravelContext, values: dict[str, Any], *, summary: str, subject: str = "") -> Card:
        asker = context.active
        card = card_create(
            context.run,
            kind=self.name,
            values=values,
            lifetime=self.lifetime,
            subject=subject,
            summary=f"Card shown: {summary}",
            actions=list(self.actions),
            asks=self.asks,
            agent=asker.agent.name if asker else "",
            session=asker.session if asker else "",
        )
        context.cards.append(card)
        return card

    def template_context(self, card: Card) -> dict[str, Any]:
        return {}

    def is_overtaken(self, card: Card) -> bool:
        """Whether something done outside its conversation has left this open card with nothing to do."""
        return False

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        """Call the service for the first action, with `card.values`, and return what it made.

        This runs in the transaction that uses up the card, so a refusal leaves the card open. It calls no supplier.
        """
        raise NotImplementedError

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        """In the run that the action starts: do what could not be done in a transaction, and say what happened."""
        raise NotImplementedError

    def dismissed(self) -> Answer:
        return Answer(_("All right, I have left it."))

    def next_agent(self, card: Card) -> str:
        """Who hears the answer. With nobody, code has the last word."""
        return card.agent if self.asks else ""
