"""What is left of an invoice once red-letter invoices, uploaded by anyone, have cancelled all or a part of it."""

from collections.abc import Collection
from decimal import Decimal

from apps.expenses.arithmetic import ZERO, total
from apps.expenses.identity import Copies, numbers_of, refers_to
from apps.invoices.models import Invoice


def totals_left(invoices: Collection[Invoice]) -> dict[int, Decimal]:
    """By id, for those that have a red letter."""
    numbers = {number for invoice in invoices for number in numbers_of(invoice)}
    uploaded = Invoice.objects.filter(reverses__in=numbers, total__lt=0).exclude(reverses="")
    seen, letters = Copies(), []
    for letter in uploaded.select_related("original").order_by("total"):
        if not seen.of(letter):
            letters.append(letter)
        seen.add(letter)
    left = {}
    for invoice in invoices:
        if taken := total(each.total or ZERO for each in letters if refers_to(each, each.reverses, invoice)):
            left[invoice.pk] = max((invoice.total or ZERO) + taken, ZERO)
    return left
