from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.expenses.checks.policy import deadline_of
from apps.expenses.journeys import Trip
from apps.expenses.models import Claim, ClaimRules
from apps.expenses.progress import claim_history, claim_row
from apps.orders.models import Order
from apps.trips.timeline import Entry, Section


def section(order: Order, user: User) -> Section | None:
    rows, trip = list(map(claim_row, _claims(order, user))), Trip(order, user)
    has_begun = trip.was_travelled and order.revision.start_date <= timezone.localdate()
    if not (rows or has_begun or any(cost.fee for cost in trip.costs)):
        return None
    deadline = deadline_of(order.revision.end_date, ClaimRules.in_force(user.entity_id))
    return Section("claims/trip_section.html", {"rows": rows, "deadline": deadline})


def entries(order: Order, user: User) -> list[Entry]:
    return [
        Entry(step.at, f"{claim.number} · {step.text}", step.detail, claim.get_absolute_url(), step.tone)
        for claim in _claims(order, user)
        for step in claim_history(claim)
    ]


def _claims(order: Order, user: User) -> QuerySet[Claim]:
    """A companion's claims are their own business."""
    return user.claims.filter(lines__order=order).distinct()
