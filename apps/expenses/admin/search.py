from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any, ClassVar

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from apps.core.amounts import AmountFormField
from apps.expenses.selectors import id_in


class NumberSearch(ModelAdmin):
    """The search box also takes a record's number, such as BX000123, or a sum of money."""

    # The field that holds the id behind each prefix.
    numbers: ClassVar[dict[str, str]] = {}
    sums: ClassVar[tuple[str, ...]] = ()

    def get_search_results(self, request: HttpRequest, records: QuerySet[Any], words: str) -> tuple[Any, bool]:
        for prefix, field in self.numbers.items():
            if key := id_in(words, prefix):
                return records.filter(id__in=self.model.objects.filter(**{field: key})), False
        found, _repeats = super().get_search_results(request, self.model.objects.all(), words)
        matches = [Q(id__in=found)] if words.strip() else [Q()]
        with suppress(ValidationError):
            amount = AmountFormField(max_digits=12, decimal_places=2).clean(words)
            matches += [Q(id__in=records.filter(**{field: amount}).values("id")) for field in self.sums]
        return records.filter(reduce(or_, matches)), False
