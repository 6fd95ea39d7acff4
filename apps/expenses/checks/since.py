"""What can happen after a claim was submitted, and must stop finance from paying a line in full."""

from collections.abc import Collection

from django.db.models import F, Q, Sum
from django.db.models.functions import Coalesce

from apps.core.money import format_money
from apps.expenses.checks.invoices import reversed_numbers
from apps.expenses.findings import Finding, found
from apps.expenses.journeys import TRAVELLED, Cost
from apps.expenses.models import Claim, ClaimDay, ClaimLine


def findings_since(claims: Collection[Claim]) -> dict[ClaimLine, Finding]:
    """A line that finance has cut has been dealt with."""
    held = ClaimLine.objects.filter(claim__status__in=Claim.HOLDING)
    lines = held.filter(claim__in=claims, claimed__gt=0).exclude(sanctioned__lt=F("claimed"))
    lines = lines.select_related("claim", "invoice", "booking").prefetch_related("booking__money")
    cancelled = reversed_numbers([line.invoice for line in lines if line.invoice])
    for_bookings = held.filter(booking__in={line.booking_id for line in lines}).order_by().values_list("booking")
    taken = dict(for_bookings.annotate(sum=Sum(Coalesce("sanctioned", "claimed"))))
    changed_trips = _changed_trips(claims)

    findings = {}
    for line in lines:
        if line.invoice and line.invoice.number in cancelled:
            findings[line] = found("reversed")
        elif line.is_allowance and (line.claim_id, line.order_id) in changed_trips:
            findings[line] = found("trip_changed")
        elif line.booking and taken[line.booking_id] > (cost := Cost.of(line.booking)).fare + cost.fee:
            findings[line] = found("refunded", left=format_money(cost.fare + cost.fee))
    return findings


def _changed_trips(claims: Collection[Claim]) -> set[tuple[int, int]]:
    """Each claim with the order that no longer has all of its days."""
    first, last = F("order__revision_in_force__start_date"), F("order__revision_in_force__end_date")
    still_stands = Q(order__status__in=TRAVELLED, date__gte=first, date__lte=last)
    return set(ClaimDay.objects.filter(~still_stands, claim__in=claims).values_list("claim", "order"))
