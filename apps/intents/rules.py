"""L1: staff's ordered rules."""

import math
from collections.abc import Iterable

from apps.core.derived import DerivedFromRows
from apps.intents.models import IntentRule
from apps.intents.parsing import Slots
from apps.intents.patterns import compiled, compiled_together


class RuleSet:
    def __init__(self, rules: Iterable[IntentRule]) -> None:
        self.rules = sorted(
            (rule for rule in rules if rule.is_active), key=lambda rule: (rule.position, rule.pk or math.inf)
        )
        self._patterns = compiled_together(tuple(rule.pattern for rule in self.rules))

    def matches(self, text: str, slots: Slots) -> list[IntentRule]:
        """In order. One pass over the text finds them all, however many rules there are."""
        found = (self.rules[index] for index in sorted(self._patterns.Match(text) or ()))
        return [
            rule
            for rule in found
            if (slots.destination or not rule.needs_destination)
            and (slots.start_date or not rule.needs_date)
            and not (rule.veto and compiled(rule.veto).search(text))
        ]


RULES = DerivedFromRows(IntentRule, lambda: RuleSet(IntentRule.objects.all()))
