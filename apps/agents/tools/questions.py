from typing import Annotated, Literal

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from apps.agents.cards.questions import QUESTION
from apps.agents.context import TravelContext
from apps.core.errors import InvalidInput
from apps.runtime.tools import Effect, Pause, tool

Label = Annotated[str, Field(max_length=100)]


class FormField(BaseModel):
    label: Label
    type: Literal["text", "date", "number"] = "text"


@tool(Effect.PROPOSES, _("Asking you a question"))
def ask_user(
    context: TravelContext,
    question: Annotated[str, Field(max_length=300)],
    type: Annotated[Literal["text", "choice", "choices", "date", "form"], "choices allows several"] = "text",
    options: Annotated[list[Label] | None, "For choice and choices", Field(max_length=10)] = None,
    fields: Annotated[list[FormField] | None, "For form", Field(max_length=6)] = None,
) -> Pause:
    """Ask the user something that you cannot go on without."""
    choices = list(dict.fromkeys(option.strip() for option in options or () if option.strip()))
    if type == "text" and choices:
        type = "choice"
    if type in {"choice", "choices"} and len(choices) < 2:
        raise InvalidInput({"options": "give at least two."})
    if type == "form" and not fields:
        raise InvalidInput({"fields": "give at least one."})
    values = {"question": question, "type": type, "options": choices, "fields": [dict(field) for field in fields or ()]}
    return Pause(
        QUESTION.create(context, values, summary=f"the question: {question} {' / '.join(choices)}".strip()).summary
    )
