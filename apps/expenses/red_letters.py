"""What is left of an invoice once red-letter invoices, uploaded by anyone, have cancelled all or a part of it."""

from collections.abc import Collection
from decimal import Decimal

from django.db.models import Q

from apps.expenses.arithmetic import ZERO, total
from apps.expenses.identity import Copies, could_be_misread, numbers_of, refers_to
from apps.invoices.models import Invoice


def totals_left(invoices: Collection[Invoice]) -> dict[int, Decimal]:
    """By id, for those that have a red letter."""
    numbers = {number for invoice in invoices for number in numbers_of(invoice)}
    with_misread = {each.owner_id for each in invoices if not each.has_possible_number}
    uploaded = Invoice.objects.filter(Q(reverses__in=numbers) | Q(owner__in=with_misread), total__lt=0).exclude(
        reverses=""
    )
    seen, letters = Copies(), []
    for letter in uploaded.select_related("original").order_by("total"):
        if not seen.of(letter):
            letters.append(letter)
        seen.add(letter)
    left = {}
    for invoice in invoices:
        if taken := total(each.total or ZERO for each in letters if _cancels(each, invoice)):
            left[invoice.pk] = max((invoice.total or ZERO) + taken, ZERO)
    return left


def _cancels(letter: Invoice, invoice: Invoice) -> bool:
    """No red letter can name an impossible number, so its owner's for a number close to it counts."""
    if invoice.has_possible_number or letter.owner_id != invoice.owner_id:
        return refers_to(letter, letter.reverses, invoice)
    return could_be_misread(letter.reverses, invoice.number)
