"""Everything that the suppliers offer for a trip."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from django.utils.translation import gettext as _
from pydantic import AwareDatetime, BaseModel

from apps.core.errors import WrongState
from apps.places.vocabulary import Kind
from apps.planning.engine.problem import first_night, last_morning, room_slot, ticket_slot
from apps.planning.identity import candidate_id, service_of
from apps.planning.trip import Trip
from apps.suppliers.offers import Offer, Stay, Ticket
from apps.suppliers.search import Found, Query, StayQuery, TicketQuery, search, searchable_kinds

# Hotel searches in each city beyond that for the order's own dates. Suppliers ration them.
MOST_OTHER_NIGHTS = 2


class Pool(BaseModel):
    # A list for each slot, in an order that does not depend on the suppliers'.
    offers: list[list[Offer]]
    # A sentence for each search that failed.
    warnings: list[str]
    priced_at: AwareDatetime
    # The cities and days on which the forecast is for weather that delays flights.
    bad_weather: list[tuple[str, date]]
    # A sentence for each search that was cut short. Unlike one that failed, it is not worth repeating.
    notes: list[str] = []

    def same_service(self, ids: Iterable[str]) -> set[str]:
        """With the other fares of these flights and trains, and the other rooms of these hotels."""
        services = {candidate_id(offer): service_of(offer) for offers in self.offers for offer in offers}
        named = {services[id] for id in ids if id in services}
        return {id for id, service in services.items() if service in named}


def gather(trip: Trip, *, hotel_name: str = "", fresh: bool = False) -> Pool:
    """All at once. Only hotels for other nights than the order's must wait until the tickets are known."""
    kinds = searchable_kinds()
    if not kinds - {Kind.HOTEL}:
        raise WrongState(_("No supplier of tickets can be searched. An administrator chooses them in the admin."))
    away = [leg for leg in range(len(trip.legs)) if trip.is_away_after(leg) and Kind.HOTEL in kinds]
    ordered = {leg: (trip.legs[leg].date, trip.leaves_on(leg)) for leg in away}
    offers: list[list[Offer]] = [[] for _slot in trip.slots]

    def ask(queries: list[tuple[int, Query]]) -> list[Found]:
        results = search(trip.owner, [query for _slot, query in queries], fresh=fresh)
        for (slot, _query), found in zip(queries, results, strict=True):
            offers[slot] += found.offers
        return results

    def stays(leg: int, nights: tuple[date, date]) -> tuple[int, Query]:
        return room_slot(leg), StayQuery(trip.legs[leg].destination, *nights, hotel_name)

    tickets: list[tuple[int, Query]] = [
        (ticket_slot(number), TicketQuery(kind, leg.origin, leg.destination, leg.date))
        for number, leg in enumerate(trip.legs)
        for kind in sorted(kinds - {Kind.HOTEL})
    ]
    results = ask(tickets + [stays(leg, nights) for leg, nights in ordered.items() if nights[0] < nights[1]])
    if more := [stays(leg, nights) for leg in away for nights in _other_nights(trip, leg, offers, ordered[leg])]:
        ask(more)
    warnings = [f"{Kind(found.query.kind).label}: {problem}" for found in results for problem in found.problems]
    return Pool(
        offers=[_distinct(each) for each in offers],
        warnings=list(dict.fromkeys(warnings)),
        notes=list(
            dict.fromkeys(f"{Kind(found.query.kind).label}: {note}" for found in results for note in found.notes)
        ),
        priced_at=min(found.fetched_at for found in results),
        bad_weather=[where for where, day in trip.weather.items() if day.is_disruptive],
    )


def _other_nights(
    trip: Trip, leg: int, offers: list[list[Offer]], ordered: tuple[date, date]
) -> list[tuple[date, date]]:
    """Those that the most pairs of tickets need."""
    arrivals = [first_night(each) for each in offers[ticket_slot(leg)] if isinstance(each, Ticket)]
    departures = [trip.revision.end_date]
    if leg + 1 < len(trip.legs):
        departures = [last_morning(each) for each in offers[ticket_slot(leg + 1)] if isinstance(each, Ticket)]
    needed = Counter((first, last) for first in arrivals for last in departures if first < last)
    del needed[ordered]
    return [nights for nights, _count in needed.most_common(MOST_OTHER_NIGHTS)]


def _distinct(offers: list[Offer]) -> list[Offer]:
    """Of several rates for the same thing, the lowest that can be had."""
    kept: dict[tuple[object, ...], Offer] = {}
    for offer in sorted(offers, key=lambda offer: (not offer.has_price, offer.left == 0, offer.price)):
        nights = (offer.check_in, offer.check_out) if isinstance(offer, Stay) else ()
        kept.setdefault((candidate_id(offer), *nights), offer)
    return [kept[key] for key in sorted(kept)]
