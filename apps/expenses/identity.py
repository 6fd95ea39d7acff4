"""When two uploads are one invoice: its PDF, its XML and a photograph of it must all count once."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet
from django.db.models.fields.json import KT

from apps.invoices.fields import Type
from apps.invoices.models import Invoice

# From this length a Chinese invoice's or ticket's number is unique in the country, with no code beside it.
UNIQUE_LENGTH = 11


@dataclass(frozen=True)
class Marks:
    number: str
    date: str
    total: str


def identity_of(invoice: Invoice) -> str:
    if not invoice.number:
        return _place_in_file(invoice)
    if len(invoice.number) >= UNIQUE_LENGTH and invoice.type != Type.RECEIPT:
        return invoice.number
    return f"{invoice.code or f'{invoice.date}/{invoice.total}'}/{invoice.number}"


def is_same(one: Invoice, other: Invoice) -> bool:
    """What was first read counts too, so that changing a number by hand does not make a new invoice."""
    if identity_of(one) == identity_of(other) or _place_in_file(one) == _place_in_file(other):
        return True
    return bool(_marks(one) & _marks(other))


def looks_alike(one: Invoice, other: Invoice) -> bool:
    """For when a number is missing or unsure. Two colleagues' rooms at one price are otherwise two invoices."""
    is_unsure = any(not each.number or "number" in each.doubts or _was_renumbered(each) for each in (one, other))
    return is_unsure and (one.date, one.total) == (other.date, other.total)


def held_relatives(invoices: Collection[Invoice]) -> QuerySet[Invoice]:
    """Every claimed invoice in the company that could be the same as one of these, or look like it."""
    numbers = {marks.number for invoice in invoices for marks in _marks(invoice)}
    alike = [Q(date=each.date, total=each.total) for each in invoices if each.date and each.total]
    digests = Q(original__digest__in=[each.original.digest for each in invoices if each.original])
    held = Invoice.objects.filter(is_claimed=True).alias(number_as_read=KT("as_read__number")).order_by()
    ways = [reduce(or_, alike, Q(number__in=numbers)), Q(number_as_read__in=numbers), digests]
    first, *others = (held.filter(way).values("id") for way in ways)
    return Invoice.objects.filter(id__in=first.union(*others)).select_related("original")


def _place_in_file(invoice: Invoice) -> str:
    return f"{invoice.original.digest}/{invoice.position}" if invoice.original else str(invoice.pk)


def _marks(invoice: Invoice) -> set[Marks]:
    versions = [vars(invoice), invoice.as_read]
    return {
        Marks(*(str(version[name]) for name in ("number", "date", "total")))
        for version in versions
        if version.get("number")
    }


def _was_renumbered(invoice: Invoice) -> bool:
    return bool(invoice.as_read.get("number") != invoice.number)
