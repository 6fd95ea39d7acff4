"""Draw up a claim from what a person has not claimed yet: their trips, bookings and invoices."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core.errors import NotFound
from apps.expenses.arithmetic import YUAN
from apps.expenses.assessment import assess
from apps.expenses.checks.bookings import BookingBook
from apps.expenses.days import unclaimed_days
from apps.expenses.drafts import LARGEST_AMOUNT, MOST_LINES, MOST_TRIPS, Draft, Expense
from apps.expenses.findings import Level, found
from apps.expenses.identity import held_relatives, is_same
from apps.expenses.journeys import Cost, Trip
from apps.expenses.kinds import kind_of
from apps.expenses.matching import Clues, best_match, names_a_place
from apps.expenses.models import ClaimRules, Kind
from apps.expenses.statements import Statement
from apps.invoices.fields import Source, Type
from apps.invoices.models import Invoice
from apps.orders.selectors import orders_of
from apps.places.selectors import city_spellings
from apps.suppliers.offers import Stay

# Older trips and uploads are claimed only when they are named.
LOOKS_BACK = timedelta(days=180)
# These only need an answer from the payee.
ANSWERABLE = {"no_rate", "no_nights"}
# A proposal never risks paying twice, though the payee may add such an invoice by hand and explain.
SUSPECT = {"company_booking", "claimed_booking"}


@dataclass(frozen=True)
class LeftOut:
    invoice: int
    title: str
    why: str


@dataclass(frozen=True)
class Proposal:
    draft: Draft
    left_out: list[LeftOut]

    def why_empty(self, statement: Statement) -> list[str]:
        return [*statement.notes, *(f"{each.title}: {each.why}" for each in self.left_out[:5])]


def begun_trips(payee: User, *, also: Collection[int] = ()) -> list[Trip]:
    """The latest first. A cancelled trip may have left fees behind, whenever it was to be."""
    today, orders = timezone.localdate(), orders_of(payee).order_by("-revision_in_force__end_date", "-id")
    recent = orders.filter(revision_in_force__end_date__gte=today - LOOKS_BACK)
    begun = recent.filter(revision_in_force__start_date__lte=today) | recent.filter(status="cancelled")
    trips = [Trip(order, payee) for order in dict.fromkeys([*orders.filter(id__in=also), *begun[: 3 * MOST_TRIPS]])]
    return [trip for trip in trips if trip.was_approved or trip.order.pk in also]


def trips_to_claim(payee: User, trips: Sequence[Trip] | None = None) -> list[Trip]:
    """Those that have an allowance, a fare or a fee left."""
    book, rules = BookingBook(payee, []), ClaimRules.in_force(payee.entity_id)
    return [
        trip
        for trip in (begun_trips(payee) if trips is None else trips)
        if any(_booked(trip, book)) or unclaimed_days(payee, [trip], [], rules)
    ][:MOST_TRIPS]


def propose(payee: User, order_ids: Collection[int] = (), *, onto: Draft | None = None) -> Proposal:
    """For these trips, or with none for everything. `onto` is a draft to which only new invoices are added."""
    trips = begun_trips(payee, also=order_ids)
    if set(order_ids) - {trip.order.pk for trip in trips}:
        raise NotFound
    chosen = [trip for trip in trips if trip.order.pk in order_ids] if order_ids else trips
    if onto is None:
        book, due = BookingBook(payee, []), chosen if order_ids else trips_to_claim(payee, trips)
        booked = tuple(line for trip in due for line in _booked(trip, book))
        onto = Draft(lines=booked, allowances=tuple(trip.order.pk for trip in due))
    lines, left_out = list(onto.lines), []
    for invoice in _fresh_invoices(payee, {line.invoice for line in lines}):
        trip = _trip_of(invoice, trips)
        if why := _unusable(invoice) or (_("It does not belong to this trip.") if order_ids and not trip else ""):
            left_out.append(LeftOut(invoice.pk, str(invoice), why))
        elif len(lines) < MOST_LINES and (not order_ids or trip in chosen):
            _add(lines, invoice, trip)
    draft = replace(onto, lines=tuple(lines))
    draft, refused = _without_refused(payee, draft, kept={line.invoice for line in onto.lines})
    return Proposal(replace(draft, lines=tuple(sorted(draft.lines, key=lambda line: line.date))), [*refused, *left_out])


def propose_additions(payee: User, draft: Draft) -> Proposal:
    """A draft that is only for trips takes the new invoices of those trips. Any other takes them all."""
    is_for_trips = all(line.order for line in draft.lines)
    order_ids = orders_of(payee).filter(id__in=draft.order_ids if is_for_trips else ()).values_list("id", flat=True)
    return propose(payee, list(order_ids), onto=draft)


def _booked(trip: Trip, book: BookingBook) -> Iterator[Expense]:
    today = timezone.localdate()
    for cost in trip.costs:
        offer, day = cost.booking.offer, min(cost.first_day, today)
        line = Expense(kind=Kind.FEE, date=day, amount=book.left(cost, is_fee=True), description=cost.title[:200])
        line = replace(line, order=trip.order.pk, booking=cost.booking.pk)
        if (fare := book.left(cost, is_fee=False)) and cost.first_day <= today:
            yield replace(line, kind=offer.kind, amount=fare, nights=offer.nights if isinstance(offer, Stay) else None)
        if line.amount:
            yield line


def _fresh_invoices(payee: User, used: Collection[int | None]) -> list[Invoice]:
    """One copy of each, the best read. Copies of what the payee has claimed already are passed over in silence."""
    recent = payee.invoices.filter(is_claimed=False, created_at__gte=timezone.now() - LOOKS_BACK)
    invoices = list(recent.exclude(status=Invoice.Status.FAILED).select_related("original")[: 2 * MOST_LINES])
    known = [each for each in invoices if each.pk in used]
    known += held_relatives(invoices).filter(owner=payee) if invoices else []
    fresh: list[Invoice] = []
    for invoice in sorted(invoices, key=_quality):
        if not any(is_same(invoice, other) for other in [*known, *fresh]):
            fresh.append(invoice)
    return fresh


def _quality(invoice: Invoice) -> tuple[object, ...]:
    """Finance wants a picture, which a bare XML lacks."""
    is_bare = invoice.original is not None and invoice.original.format == "xml"
    return len(invoice.missing), len(invoice.doubts), invoice.sources[-1:] == [Source.OCR], is_bare, invoice.pk


def _unusable(invoice: Invoice) -> str:
    if invoice.status in Invoice.PENDING:
        return _("It is still being read.")
    if invoice.missing:
        return _("Open it and fill in: %(fields)s") % {"fields": ", ".join(map(invoice.label_of, invoice.missing))}
    if invoice.total is not None and invoice.total < 0:
        return str(found("red_letter"))
    return "" if 0 < (invoice.total or 0) <= LARGEST_AMOUNT else _("Check its total.")


def _trip_of(invoice: Invoice, trips: Sequence[Trip]) -> Trip | None:
    if (day := invoice.travel_date or invoice.date) is None:
        return None
    for trip in trips:
        if any(cost.is_certainly_for(invoice) or (cost.fee and cost.fee == invoice.total) for cost in trip.costs):
            return trip
    travelled = {trip.order.pk: trip for trip in trips if trip.was_travelled}
    text = f"{invoice.origin} {invoice.destination} {invoice.seller_name}"
    clues = Clues(day, invoice.travel_date is not None, text, invoice.total)
    return travelled.get(best_match(clues, [trip.candidate for trip in travelled.values()]) or 0)


def _add(lines: list[Expense], invoice: Invoice, trip: Trip | None) -> None:
    """To the line of the booking that it is for, or as a line of its own."""
    kind = kind_of(invoice)
    costs = {cost.booking.pk: cost for cost in trip.costs} if trip else {}
    for index, line in enumerate(lines):
        is_waiting = line.invoice is None and line.kind == kind and line.currency == invoice.currency
        if is_waiting and _is_for(invoice, line, costs.get(line.booking or 0), trip):
            lines[index] = replace(line, invoice=invoice.pk, amount=min(line.amount, invoice.total or line.amount))
            return
    lines.append(_expense_for(invoice, kind, trip))


def _is_for(invoice: Invoice, line: Expense, cost: Cost | None, trip: Trip | None) -> bool:
    if cost and line.kind != Kind.FEE:
        return cost.is_certainly_for(invoice) or cost.may_be_for(invoice, line.kind)
    return line.amount == invoice.total and line.order == (trip.order.pk if trip else None)


def _expense_for(invoice: Invoice, kind: Kind, trip: Trip | None) -> Expense:
    day, nights = invoice.travel_date or invoice.date, invoice.nights
    assert day and invoice.total
    if trip and not invoice.travel_date:
        day = min(day, trip.revision.end_date) if not trip.covers(day) or kind == Kind.HOTEL else day
        if kind == Kind.HOTEL:
            day, nights = _stay_of(invoice, trip, day)
    return Expense(
        kind=kind,
        date=min(day, timezone.localdate()) if kind == Kind.FEE else day,
        amount=invoice.total,
        currency=invoice.currency or YUAN,
        description=invoice.title[:200] if invoice.type != Type.TAXI else "",
        nights=nights,
        city="" if trip else _city_in(invoice.destination or invoice.seller_name),
        order=trip.order.pk if trip else None,
        invoice=invoice.pk,
    )


def _stay_of(invoice: Invoice, trip: Trip, issued: date) -> tuple[date, int | None]:
    """A hotel invoices at check-out, and often prints a quantity of 1 for the whole stay."""
    stays = trip.revision.stays
    named = [stay for stay in stays if names_a_place(invoice.seller_name, stay.city.spellings)]
    stay = min(named or stays, key=lambda stay: abs(stay.check_out - issued), default=None)
    if stay is None:
        return issued, invoice.nights
    check_out = issued if stay.check_in < issued < stay.check_out else stay.check_out
    is_stated = invoice.nights and (invoice.nights > 1 or invoice.as_read.get("nights") != invoice.nights)
    nights = invoice.nights if invoice.nights and is_stated else (check_out - stay.check_in).days
    return max(check_out - timedelta(nights), stay.check_in), nights


def _city_in(text: str) -> str:
    spellings = city_spellings()
    named = [spelling for spelling in spellings if len(spelling) > 1 and not spelling.isascii() and spelling in text]
    return spellings[min(named, key=text.index)] if named else ""


def _without_refused(payee: User, draft: Draft, *, kept: Collection[int | None]) -> tuple[Draft, list[LeftOut]]:
    lines, left_out = [], []
    for expense, line in zip(draft.lines, assess(payee, draft).lines, strict=False):
        bars = [
            finding
            for finding in line.findings
            if finding.code in SUSPECT or (finding.level == Level.REFUSED and finding.code not in ANSWERABLE)
        ]
        if bars and line.invoice and line.invoice.pk not in kept:
            left_out.append(LeftOut(line.invoice.pk, str(line.invoice), str(bars[0])))
            lines += [replace(expense, invoice=None)] if expense.booking else []
        else:
            lines.append(expense)
    return replace(draft, lines=tuple(lines)), left_out
