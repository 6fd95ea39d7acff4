"""What the page offers to say next. Each is sent as the user's message, so guided mode must understand it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals.selectors import approvals_awaiting
from apps.bookings.selectors import live_bookings
from apps.conversations.models import Card
from apps.expenses.proposals import trips_to_claim
from apps.orders.models import Order
from apps.orders.selectors import upcoming_orders
from apps.places.models import City

SHOWN = 4
MOST_OF_A_KIND = 2


@dataclass(frozen=True)
class Suggestion:
    why: str
    text: str
    is_due: bool = False


def suggestions_for(user: User) -> list[Suggestion]:
    """In an empty conversation: first what waits for this user, then examples."""
    return [*_due(user), *_examples(user)][:SHOWN]


def suggestions_after(card: Card) -> list[str]:
    """For an answer that ends on this card and names no next step itself, as a model's does not."""
    user = card.conversation.user
    match card.kind:
        case "plans" if card.is_open:
            return [_("Leave later"), _("A closer hotel")]
        case "orders":
            return [each.text for each in _due(user)][:SHOWN]
        case "offers":
            return _towards_booking(user, card.values["rows"][0]["offer"])
    return []


def _due(user: User) -> list[Suggestion]:
    return [
        Suggestion(why, text, is_due=True)
        for kind in (_to_approve, _to_plan, _to_claim, _to_submit)
        for why, text in islice(kind(user), MOST_OF_A_KIND)
    ]


def _towards_booking(user: User, offer: dict[str, Any]) -> list[str]:
    """What a search found is booked from a trip's plan, so it leads to the trip there, or to applying for one."""
    is_stay = offer["kind"] == "hotel"
    name, day = (offer["city"], offer["check_in"]) if is_stay else (offer["destination"], offer["departs_at"][:10])
    for order in _yet_to_begin(user, *Order.LIVE):
        if any(leg.destination.name == name and str(leg.date) == day for leg in order.revision.legs.all()):
            return [_("Plan trip %(number)s") % {"number": order}]
    city = City.objects.filter(name=name).first()
    if city is None or city == user.home_city:
        return []
    if is_stay:
        return [_("Business trip to %(city)s on %(day)s") % {"city": city, "day": day}]
    origin = City.objects.filter(name=offer["origin"]).first() or offer["origin"]
    return [_("Business trip from %(origin)s to %(city)s on %(day)s") % {"origin": origin, "city": city, "day": day}]


def _to_approve(user: User) -> Iterator[tuple[str, str]]:
    if count := approvals_awaiting(user).count():
        yield _("Requests: %(count)d") % {"count": count}, _("Waiting for my approval")


def _to_plan(user: User) -> Iterator[tuple[str, str]]:
    """A trip that has begun cannot be planned."""
    for order in _yet_to_begin(user, Order.Status.APPROVED):
        if not live_bookings(user, order).exists():
            yield _("Approved, and nothing is booked yet"), _("Plan trip %(number)s") % {"number": order}


def _to_claim(user: User) -> Iterator[tuple[str, str]]:
    for order in (trip.order for trip in trips_to_claim(user)):
        if order.revision.end_date < timezone.localdate():
            trip = {"city": order.revision.destination, "number": order.number}
            yield _("Over, and not claimed yet"), _("Claim my expenses for the trip to %(city)s (%(number)s)") % trip


def _to_submit(user: User) -> Iterator[tuple[str, str]]:
    for order in _yet_to_begin(user, Order.Status.DRAFT):
        if order.requester_id == user.pk:
            why = _("Your trip to %(city)s is still a draft") % {"city": order.revision.destination}
            yield why, _("Submit trip %(number)s") % {"number": order.number}


def _yet_to_begin(user: User, *statuses: Order.Status) -> list[Order]:
    orders = upcoming_orders(user).filter(status__in=statuses, revision_in_force__start_date__gte=timezone.localdate())
    return list(orders.order_by("revision_in_force__start_date")[:10])


def _examples(user: User) -> list[Suggestion]:
    home = user.home_city
    cities = {"home": home or _("Shanghai"), "away": _("Shanghai") if home and home.name == "北京" else _("Beijing")}
    trip = _("Business trip from %(home)s to %(away)s next Wednesday, back on Friday, to visit a client")
    return [
        Suggestion(_("Apply in one sentence"), trip % cities),
        Suggestion(_("Ask about policy"), _("What is my hotel cap in %(away)s?") % cities),
        Suggestion(_("See where things stand"), _("Show my trips")),
        Suggestion(_("Compare fares"), _("Find flights to %(away)s tomorrow") % cities),
    ]
