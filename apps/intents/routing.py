"""From a message to what it asks for."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from apps.intents.catalogue import Intent
from apps.intents.models import IntentRule
from apps.intents.parsing import Gazetteer, Slots, parse_slots
from apps.intents.patterns import compiled, normalised
from apps.places.selectors import city_spellings

# Where one request may end and another begin.
_NEXT_REQUEST = re.compile(r"[。;?!]|\. |然后|顺便|另外|还有|并且|再帮|再查|再看|同时|,再|\b(?:and then|then|also)\b")


@dataclass(frozen=True)
class Routing:
    """What every layer returns. With no intents, they all abstained."""

    slots: Slots
    intents: tuple[Intent, ...] = ()
    layer: Literal["rule", "vector", "llm"] | None = None


def route(text: str, *, today: date) -> Routing:
    slots = parse_slots(text, today=today, gazetteer=Gazetteer(city_spellings()))
    rules = list(IntentRule.objects.filter(is_active=True))
    text = normalised(text)
    intent = _first_match(rules, text, slots)
    tasks = {_first_match(rules, part, slots) for part in _NEXT_REQUEST.split(text)} - {None, Intent.GREETING}
    # One intent for a message that asks for several would drop the others.
    if intent is None or len(tasks) > 1:
        return Routing(slots)
    return Routing(slots, (intent,), "rule")


def _first_match(rules: list[IntentRule], text: str, slots: Slots) -> Intent | None:
    for rule in rules:
        if (rule.needs_destination and not slots.destination) or (rule.needs_date and not slots.start_date):
            continue
        if compiled(rule.pattern).search(text) and not (rule.veto and compiled(rule.veto).search(text)):
            return Intent(rule.intent)
    return None
