from typing import Any

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.agents.cards.base import CardKind
from apps.agents.context import Answer, TravelContext
from apps.conversations.models import Card
from apps.core.errors import InvalidInput
from apps.intents.catalogue import Intent
from apps.intents.models import RoutedMessage


class IntentChoice(CardKind):
    """With no model, the user says what a message meant. It is then answered as that."""

    name = "intent_choice"
    actions = ("choose",)
    editable = ("intent",)

    def offer(self, context: TravelContext, text: str, intents: list[Intent]) -> None:
        values = {"text": text, "intents": intents}
        self.create(context, values, subject="latest", summary="a choice of what the user meant.")

    def template_context(self, card: Card) -> dict[str, Any]:
        return {"intents": [Intent(name) for name in card.values["intents"]]}

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        if (chosen := card.values.get("intent")) not in card.values["intents"]:
            raise InvalidInput({"intent": _("Choose from the options shown.")})
        # Policy staff see it beside the sentence, in their queue.
        RoutedMessage.objects.filter(run_id=card.run_id).update(guess=chosen)
        return {"intent": chosen}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        return Answer(str(Intent(card.result["intent"]).label))


INTENT_CHOICE = IntentChoice()
