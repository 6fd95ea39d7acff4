"""A plain search for flights, trains or hotels. It needs no order."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AwareDatetime, BaseModel

from apps.accounts.models import User
from apps.core.errors import InvalidInput, WrongState
from apps.orders.models import Leg
from apps.orders.trip import FURTHEST_START_DAYS, LONGEST_TRIP_DAYS
from apps.places.vocabulary import Kind
from apps.planning.identity import service_of
from apps.planning.verdicts import TravellerPolicy
from apps.suppliers.offers import Offer, Stay, Ticket
from apps.suppliers.search import Query, StayQuery, search, searchable_kinds

MOST_LISTED = 60


@dataclass(frozen=True)
class Limits:
    depart_after: time | None = None
    depart_before: time | None = None
    high_speed: bool = False
    # A fare, or a night.
    price: Decimal | None = None

    def allow(self, offer: Offer) -> bool:
        if isinstance(offer, Stay):
            return not self.price or offer.nightly <= self.price
        in_hours = (self.depart_after or time.min) <= offer.departs_at.time() <= (self.depart_before or time.max)
        of_kind = offer.is_high_speed or offer.kind == "flight" or not self.high_speed
        return in_hours and of_kind and offer.departs_at > timezone.now() and offer.price <= (self.price or offer.price)


class Row(BaseModel):
    """A flight, train or hotel at its lowest price."""

    offer: Offer
    compliance: str
    consequence: str
    other_fares: list[Ticket]


class Listing(BaseModel):
    rows: list[Row]
    # How many there were before the list was cut.
    found: int
    warnings: list[str]
    priced_at: AwareDatetime


def listing_for(user: User, query: Query, limits: Limits) -> Listing:
    leg = _leg_of(query)
    if query.kind not in searchable_kinds():
        raise WrongState(_("No supplier of this can be searched. An administrator chooses them in the admin."))
    [found] = search(user, [query])
    services: dict[str, list[Offer]] = defaultdict(list)
    for offer in sorted(found.offers, key=lambda offer: (not offer.has_price, offer.left == 0, offer.price)):
        if limits.allow(offer):
            services[service_of(offer)].append(offer)
    if not services:
        problems = found.problems or [_("I found nothing. Try another date, or fewer conditions."), *found.notes]
        raise WrongState(" ".join(problems))
    policy, rows = TravellerPolicy(user, user.home_city), []
    for lowest, *others in list(services.values())[:MOST_LISTED]:
        verdict = policy.verdict(leg, lowest)
        fares = [each for each in others if isinstance(each, Ticket) and each.has_price and each.left != 0]
        rows.append(
            Row(offer=lowest, compliance=verdict.compliance, consequence=verdict.consequence or "", other_fares=fares)
        )
    if query.kind != Kind.HOTEL:
        rows.sort(key=lambda row: getattr(row.offer, "departs_at", 0))
    warnings = [*found.problems, *found.notes]
    return Listing(rows=rows, found=len(services), warnings=warnings, priced_at=found.fetched_at)


def _leg_of(query: Query) -> Leg:
    """Policy is asked about a leg, so here is one that is never saved."""
    if isinstance(query, StayQuery):
        _require_near(query.check_in, timezone.localdate(timezone=query.city.zone))
        if not 0 < (query.check_out - query.check_in).days <= LONGEST_TRIP_DAYS:
            raise InvalidInput({"check_out": _("A stay lasts 1 to %(most)d nights.") % {"most": LONGEST_TRIP_DAYS}})
        return Leg(destination=query.city, date=query.check_in)
    _require_near(query.day, timezone.localdate(timezone=query.origin.zone))
    if query.origin == query.destination:
        raise InvalidInput({"destination": _("The destination must differ from the city you leave from.")})
    return Leg(origin=query.origin, destination=query.destination, date=query.day)


def _require_near(day: date, today: date) -> None:
    if not 0 <= (day - today).days <= FURTHEST_START_DAYS:
        raise InvalidInput({"day": _("Give a date from today to %(days)d days ahead.") % {"days": FURTHEST_START_DAYS}})
