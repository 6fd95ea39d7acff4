from typing import Annotated, Any

from django.forms.models import model_to_dict
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import TravelPreferences
from apps.agents.cards.preferences import PREFERENCE_SAVED
from apps.agents.context import TravelContext
from apps.runtime.notes import note_record, notes_recall
from apps.runtime.tools import Effect, tool


@tool(Effect.PROPOSES, _("Saving your preference"))
def remember_preference(
    context: TravelContext, text: Annotated[str, "One short sentence, in the user's language"]
) -> str:
    """Save a lasting travel preference that the user stated. They are shown it, with an undo."""
    note = note_record(user_id=context.user_id, text=text)
    # The transcript does not repeat the words, so that deleting the note deletes them.
    PREFERENCE_SAVED.create(context, {"note": note.pk, "text": note.text}, summary="a preference was saved.")
    return f"Saved: {note.text}"


@tool(Effect.READS, _("Recalling your preferences"))
def recall_preferences(context: TravelContext, topic: Annotated[str, "Such as seats or hotels"] = "") -> dict[str, Any]:
    """The user's saved travel preferences."""
    saved = TravelPreferences.objects.filter(user=context.user).first()
    settings = model_to_dict(saved, exclude=["id", "user"]) if saved else {}
    notes = notes_recall(user_id=context.user_id, query=topic[:200] or "travel")
    return {"notes": notes, **{name: value for name, value in settings.items() if value}}
