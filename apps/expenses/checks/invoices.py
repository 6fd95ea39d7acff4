"""Checks of the invoice itself: that it is claimed once, stands, and is made out to us."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal

from apps.accounts.models import LegalEntity, User
from apps.expenses.arithmetic import ZERO
from apps.expenses.findings import Finding, found
from apps.expenses.identity import held_relatives, is_same, looks_alike
from apps.expenses.models import Claim, ClaimLine
from apps.invoices.fields import TICKETS, VAT, Source, Type
from apps.invoices.models import Invoice
from apps.invoices.reading.values import plain

NAME_NO_BUYER = (Type.TAXI, Type.RAIL_PAPER, Type.RECEIPT)
# Changing one of these can get an invoice past a check.
DECISIVE = ("number", "currency", "buyer_name", "buyer_tax_id", "passenger")


class InvoiceBook:
    """What has been claimed of some invoices, elsewhere in the company and by the lines seen so far."""

    def __init__(self, payee: User, invoices: Collection[Invoice]) -> None:
        self.payee = payee
        self.held = list(held_relatives(invoices)) if invoices else []
        self.reversed = reversed_numbers(invoices)
        self.taken: dict[int, Decimal] = defaultdict(lambda: ZERO)
        self.claims: dict[int, Claim] = {}
        self.seen: dict[int, Invoice] = {}
        holding = ClaimLine.objects.filter(invoice__in=self.held, claim__status__in=Claim.HOLDING)
        for line in holding.select_related("claim"):
            self.taken[line.invoice_id or 0] += line.amount
            self.claims[line.invoice_id or 0] = line.claim

    def take(self, invoice: Invoice, amount: Decimal) -> None:
        self.taken[invoice.pk] += amount
        self.seen[invoice.pk] = invoice

    def findings(self, line: ClaimLine, invoice: Invoice) -> Iterator[Finding]:
        if invoice.total is None or invoice.missing:
            yield found("unread")
            return
        if invoice.total < 0:
            yield found("red_letter")
            return
        if invoice.number in self.reversed:
            yield found("reversed")
        if invoice.currency != line.currency:
            yield found("other_currency", currency=invoice.currency)
        yield self._uniqueness(invoice, line.amount)
        if line.amount < invoice.total:
            yield found("part", total=invoice.total_shown)
        yield from _parties(invoice, self.payee)
        yield from _alterations(invoice)
        notes = {"no_identity": not invoice.number, "corrected": invoice.corrections, "doubtful": invoice.doubts}
        yield from (found(code) for code, applies in notes.items() if applies)

    def _uniqueness(self, invoice: Invoice, amount: Decimal) -> Finding:
        held = [other for other in self.held if other != invoice]
        seen = [other for other in self.seen.values() if other != invoice]
        left = (invoice.total or ZERO) - self.taken[invoice.pk]
        copy = next((other for other in held if is_same(invoice, other)), invoice if left <= 0 else None)
        if copy and (claim := self.claims.get(copy.pk)):
            is_own = claim.payee_id == self.payee.pk
            return found("duplicate", claim=claim.number) if is_own else found("duplicate_elsewhere")
        if any(is_same(invoice, other) for other in seen):
            return found("second_copy")
        if amount > left:
            return found("over_total", left=f"{invoice.currency} {left}")
        return found("look_alike" if any(looks_alike(invoice, other) for other in [*held, *seen]) else "unique")


def reversed_numbers(invoices: Collection[Invoice]) -> set[str]:
    """Those that a red-letter invoice, uploaded by anyone, has cancelled."""
    red = Invoice.objects.filter(reverses__in=[each.number for each in invoices], total__lt=0).exclude(reverses="")
    return set(red.values_list("reverses", flat=True))


def _alterations(invoice: Invoice) -> Iterator[Finding]:
    """Photographs and free-form receipts get misread, and people rightly mend that. Other files need no mending."""
    is_exact = Source.OCR not in invoice.sources and invoice.as_read.get("type") != Type.RECEIPT
    for change in invoice.corrections:
        if change.name == "total" and change.read is not None and change.now > change.read:
            yield found("raised_total", read=change.read)
        elif change.name in DECISIVE and change.read and is_exact:
            yield found("altered", read=change.read, now=change.now)


def _parties(invoice: Invoice, payee: User) -> Iterator[Finding]:
    is_to_a_person = invoice.type in TICKETS and invoice.buyer_name in {"个人", invoice.passenger}
    if invoice.type == Type.RECEIPT or is_to_a_person or not (invoice.buyer_name or invoice.buyer_tax_id):
        if invoice.type not in NAME_NO_BUYER:
            yield found("unknown_buyer" if invoice.type in VAT else "no_buyer")
    elif payee.entity is None:
        yield found("no_entity")
    elif _is_made_out_to(invoice, payee.entity):
        yield found("our_buyer")
    else:
        buyer = f"{invoice.buyer_name} {invoice.buyer_tax_id}".strip()
        yield found("other_buyer", buyer=buyer, entity=f"{payee.entity} {payee.entity.tax_id}".strip())
    if invoice.passenger:
        is_payee = _is_named(payee, invoice.passenger)
        yield found("our_passenger") if is_payee else found("other_passenger", passenger=invoice.passenger)
    elif invoice.type in TICKETS:
        yield found("no_passenger")


def _is_made_out_to(invoice: Invoice, entity: LegalEntity) -> bool:
    if entity.tax_id and invoice.buyer_tax_id and "buyer_tax_id" not in invoice.doubts:
        return _key(entity.tax_id) == _key(invoice.buyer_tax_id)
    return _key(entity.name) == _key(invoice.buyer_name)


def _is_named(person: User, passenger: str) -> bool:
    """Tickets may mask a part of the name, and those for abroad write it in pinyin, with a title."""
    printed = _key(re.sub(r"(?i)\b(MRS?|MS|MISS)$", "", passenger))
    surname, given = person.latin_surname, person.latin_given_names
    for name in filter(None, map(_key, (person.name, surname + given, given + surname))):
        if len(name) == len(printed) and all(shown in {"*", real} for shown, real in zip(printed, name, strict=True)):
            return printed.strip("*") != ""
    return False


def _key(text: str) -> str:
    return re.sub(r"[^\w*]", "", plain(text)).upper()
