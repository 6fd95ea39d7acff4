from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from apps.accounts.models import User
from apps.agents.cards.base import DISMISS, CardKind
from apps.agents.context import Answer, TravelContext
from apps.conversations.models import Card
from apps.core.errors import InvalidInput
from apps.core.redaction import redact
from apps.orders.trip_request import DayField

LONGEST_ANSWER = 500


class Question(CardKind):
    """`values.answer` is text, a list of the options chosen, or for a form a list in the order of its fields."""

    name = "question"
    actions = ("answer", DISMISS)
    editable = ("answer",)

    def template_context(self, card: Card) -> dict[str, Any]:
        return {"longest_answer": LONGEST_ANSWER}

    def accept(self, card: Card, user: User) -> dict[str, Any]:
        kind, given = card.values["type"], card.values.get("answer")
        if not given:
            raise InvalidInput({"answer": _("Give an answer, or skip the question.")})
        if kind == "form":
            fields = card.values["fields"]
            if not isinstance(given, list) or len(given) != len(fields):
                raise InvalidInput({"answer": _("Give one answer for each field.")})
            card.values["answer"] = answers = [
                _read(field["type"], value, label=field["label"]) for field, value in zip(fields, given, strict=True)
            ]
            text = "; ".join(f"{field['label']}: {answer}" for field, answer in zip(fields, answers, strict=True))
        elif kind in {"choice", "choices"}:
            chosen = given if isinstance(given, list) and kind == "choices" else [given]
            if any(each not in card.values["options"] for each in chosen):
                raise InvalidInput({"answer": _("Choose from the options shown.")})
            text = "; ".join(dict.fromkeys(chosen))
        else:
            card.values["answer"] = text = _read(kind, given)
        return {"answer": text}

    def conclude(self, context: TravelContext, card: Card) -> Answer:
        return Answer(_("Your answer to “%(question)s”: %(answer)s") % {**card.values, **card.result})

    def dismissed(self) -> Answer:
        return Answer(_("You skipped the question."))


def _read(kind: str, value: object, *, label: str = "") -> str:
    field: serializers.Field[Any, Any, Any, Any] = serializers.CharField(max_length=LONGEST_ANSWER)
    if kind == "date":
        field = DayField()
    elif kind == "number":
        field = serializers.DecimalField(max_digits=14, decimal_places=2, normalize_output=True)
    try:
        return redact(str(field.to_representation(field.run_validation(value))))
    except serializers.ValidationError as error:
        problem = str(next(iter(error.detail)))
        raise InvalidInput({"answer": f"{label}: {problem}" if label else problem}) from error


QUESTION = Question()
