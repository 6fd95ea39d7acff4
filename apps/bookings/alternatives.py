"""What else could take the place of a ticket or a stay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from apps.accounts.models import User
from apps.bookings.checks import Wanted, has_begun
from apps.bookings.coverage import covers, last_day_there
from apps.bookings.models import Booking
from apps.core.errors import WrongState
from apps.orders.models import Leg, Order
from apps.orders.selectors import leg_in_force, traveller_on
from apps.places.vocabulary import Kind
from apps.planning.identity import service_of
from apps.planning.models import PlanItem
from apps.planning.services import next_best as next_best_in_plan
from apps.planning.verdicts import TravellerPolicy
from apps.policy.models import Consequence
from apps.policy.verdicts import Compliance, Verdict
from apps.suppliers.offers import Offer, Stay, Ticket
from apps.suppliers.search import Query, StayQuery, TicketQuery, search

# Leaving or arriving an hour off is held to be as bad as paying this share more.
COST_OF_AN_HOUR = 0.1


@dataclass(frozen=True)
class Alternative:
    offer: Offer
    verdict: Verdict
    # The fare in the highest class allowed on the same service.
    allowed_price: Decimal | None
    # What the search that found it says of results that were not read.
    notes: Sequence[str]


def alternatives(user: User, order: Order, wanted: Wanted) -> list[Alternative]:
    """On the leg's present dates. Those within policy come first, and among them the most alike."""
    leg = leg_in_force(order, wanted.leg)
    if leg is None or wanted.traveller not in order.revision.people:
        return []
    results = search(user, _queries(leg, wanted))
    on_sale = [
        offer
        for found in results
        for offer in found.offers
        if offer.has_price and offer.left != 0 and not has_begun(offer) and covers(leg, offer)
    ]
    if not on_sale and (problems := [problem for found in results for problem in found.problems]):
        raise WrongState(problems[0])
    policy = TravellerPolicy(traveller_on(order, wanted.traveller), order.revision.origin)
    fares = defaultdict(list)
    for ticket in (offer for offer in on_sale if isinstance(offer, Ticket)):
        fares[service_of(ticket)].append(ticket)
    allowed_prices = {service: policy.allowed_price(leg, tickets) for service, tickets in fares.items()}
    allowed, notes = [], list(dict.fromkeys(note for found in results for note in found.notes))
    for offer in dict.fromkeys(on_sale):
        allowed_price = allowed_prices.get(service_of(offer))
        verdict = policy.verdict(leg, offer, allowed_price)
        if offer.id != wanted.offer.id and verdict.consequence != Consequence.FORBIDDEN:
            allowed.append(Alternative(offer, verdict, allowed_price, notes))
    return sorted(
        allowed, key=lambda each: (each.verdict.compliance == Compliance.BREACH, _unlikeness(wanted.offer, each.offer))
    )


def next_best(user: User, order: Order, wanted: Wanted) -> Offer | None:
    """Not one that has failed before. If it came from a plan the planner chooses, since it knows the user's musts."""
    failed = order.bookings.filter(traveller=wanted.traveller, leg_key=wanted.leg.key, status=Booking.Status.FAILED)
    tried = {booking.offer.id: booking.offer for booking in failed}
    planned = PlanItem.objects.filter(
        option__plan__owner=user,
        leg=leg_in_force(order, wanted.leg),
        traveller=wanted.traveller,
        offer_data__id__in=[wanted.offer.id, *tried],
    )
    same_sort = [item for item in planned if (item.kind == Kind.HOTEL) == isinstance(wanted.offer, Stay)]
    if same_sort:
        item = max(
            same_sort, key=lambda each: (each.option.plan_id, each.option.number == each.option.plan.chosen_option)
        )
        return next_best_in_plan(item, without=[wanted.offer, *tried.values()])
    try:
        return next((each.offer for each in alternatives(user, order, wanted) if each.offer.id not in tried), None)
    except WrongState:
        return None


def _queries(leg: Leg, wanted: Wanted) -> list[Query]:
    offer, until = wanted.offer, last_day_there(leg)
    if isinstance(offer, Ticket):
        return [TicketQuery(kind, leg.origin, leg.destination, leg.date) for kind in (Kind.FLIGHT, Kind.TRAIN)]
    if (leg.date, until) == (wanted.leg.date, last_day_there(wanted.leg)):
        return [StayQuery(leg.destination, offer.check_in, offer.check_out)]
    return [StayQuery(leg.destination, leg.date, until)] if until and until > leg.date else []


def _unlikeness(old: Offer, new: Offer) -> float:
    if isinstance(old, Stay) and isinstance(new, Stay):
        return float(abs(new.nightly - old.nightly) / old.nightly) + (old.breakfast and not new.breakfast) * 0.1
    assert isinstance(old, Ticket) and isinstance(new, Ticket)
    moved = new.departs_at.date() - old.departs_at.date()
    off = abs(new.departs_at - old.departs_at - moved) + abs(new.arrives_at - old.arrives_at - moved)
    return float((new.price - old.price) / old.price) + COST_OF_AN_HOUR * (off / timedelta(hours=1))
