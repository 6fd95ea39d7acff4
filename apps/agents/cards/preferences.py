from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.agents.cards.base import CardKind
from apps.agents.context import Answer, TravelContext
from apps.conversations.models import Card
from apps.core.errors import NotFound
from apps.runtime.notes import note_delete


class PreferenceSaved(CardKind):
    name = "preference_saved"
    actions = ("undo",)
    asks = False
    lifetime = timedelta(days=30)

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        with suppress(NotFound):  # It was deleted on the preferences page, which comes to the same.
            note_delete(user_id=user.pk, note_id=card.values["note"])
        return {}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        return Answer(_("I have forgotten that preference."))


PREFERENCE_SAVED = PreferenceSaved()
