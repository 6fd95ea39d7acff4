"""Combine tickets and hotels into ranked itineraries. Pure functions: no model and no database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import StrEnum

from apps.suppliers.offers import Offer, Stay, Ticket

Nights = tuple[date, date]

LEAST_TIME_THERE = timedelta(hours=3)
# Someone who arrives before this hour needs the room of the night before.
MORNING_HOUR = 6
# Getting to the stop, through it, and away at the other end. It lets a train be compared fairly with a flight.
ACCESS_TIME = {"flight": timedelta(minutes=170), "train": timedelta(minutes=80)}
# What the best plan gives up to save an hour or to have a better hotel, in yuan.
HOUR_OF_TRAVEL = 90
HOUR_LOST_THERE = 25
UNSOCIABLE_HOUR = 120
RATING_POINT_A_NIGHT = 330
KM_FROM_CENTRE_A_NIGHT = 15
UNMET_WISH = 150
FEWEST_PLANS = 2


class Pick(StrEnum):
    BEST = "best"
    CHEAPEST = "cheapest"
    FASTEST = "fastest"


@dataclass(frozen=True)
class Wishes:
    """The traveller's standing preferences. They sway the ranking and rule nothing out."""

    airlines: Sequence[str] = ()
    earliest_departure: time | None = None
    latest_departure: time | None = None
    hotel_brands: Sequence[str] = ()
    breakfast: bool = False
    most_km_from_centre: float | None = None

    def unmet_by(self, offer: Offer) -> int:
        if isinstance(offer, Stay):
            far = bool(self.most_km_from_centre and (offer.km_from_centre or 0) > self.most_km_from_centre)
            return sum([not _is_among(offer.name, self.hotel_brands), self.breakfast and not offer.breakfast, far])
        in_hours = (
            (self.earliest_departure or time.min) <= offer.departs_at.time() <= (self.latest_departure or time.max)
        )
        return sum([not in_hours, offer.kind == "flight" and not _is_among(offer.title, self.airlines)])


@dataclass(frozen=True)
class Itinerary:
    outbound: Ticket
    stay: Stay | None
    back: Ticket

    @property
    def offers(self) -> list[Offer]:
        return [offer for offer in (self.outbound, self.stay, self.back) if offer]

    @property
    def total(self) -> Decimal:
        return sum((offer.price for offer in self.offers), Decimal(0))

    @property
    def door_to_door(self) -> timedelta:
        return sum((ticket.duration + ACCESS_TIME[ticket.kind] for ticket in (self.outbound, self.back)), timedelta())


def feasible_pairs(outbound: Iterable[Ticket], back: Sequence[Ticket]) -> Iterator[tuple[Ticket, Ticket]]:
    for there in outbound:
        for home in back:
            in_transit = (ACCESS_TIME[there.kind] + ACCESS_TIME[home.kind]) / 2
            if home.departs_at - there.arrives_at - in_transit >= LEAST_TIME_THERE:
                yield there, home


def nights_between(outbound: Ticket, back: Ticket) -> Nights | None:
    """The hotel's dates follow the real times, not the order's. None if no night is spent there."""
    check_in = (outbound.arrives_at - timedelta(hours=MORNING_HOUR)).date()
    check_out = back.departs_at.date()
    return (check_in, check_out) if check_in < check_out else None


def combine(pairs: Iterable[tuple[Ticket, Ticket]], stays: Mapping[Nights, Sequence[Stay]]) -> list[Itinerary]:
    itineraries: list[Itinerary] = []
    for outbound, back in pairs:
        nights = nights_between(outbound, back)
        choices: Sequence[Stay | None] = [None] if nights is None else [*stays.get(nights, ())]
        itineraries.extend(Itinerary(outbound, stay, back) for stay in choices)
    return itineraries


def pick(itineraries: Sequence[Itinerary], wishes: Wishes) -> list[tuple[Itinerary, list[Pick]]]:
    """The best first, then the cheapest and the fastest. Picks that are the same itinerary are merged."""
    ranked = sorted(itineraries, key=lambda itinerary: _burden(itinerary, wishes))
    winners = {
        Pick.BEST: ranked[0],
        # `min` keeps the first of equals, which is the better overall.
        Pick.CHEAPEST: min(ranked, key=lambda itinerary: itinerary.total),
        Pick.FASTEST: min(ranked, key=lambda itinerary: itinerary.door_to_door),
    }
    picks: dict[Itinerary, list[Pick]] = {}
    for name, itinerary in winners.items():
        picks.setdefault(itinerary, []).append(name)
    for runner_up in ranked[1:FEWEST_PLANS]:
        if len(picks) < FEWEST_PLANS:
            picks[runner_up] = []
    return list(picks.items())


def _burden(itinerary: Itinerary, wishes: Wishes) -> float:
    """Price, time and discomfort as one sum of yuan."""
    outbound, stay, back = itinerary.outbound, itinerary.stay, itinerary.back
    burden = float(itinerary.total) + HOUR_OF_TRAVEL * _hours(itinerary.door_to_door)
    # The first and last days are working days too.
    burden += HOUR_LOST_THERE * (max(0, outbound.arrives_at.hour - 11) + max(0, 16 - back.departs_at.hour))
    for ticket in (outbound, back):
        early = max(0, 8 - ticket.departs_at.hour)
        late = max(0, (ticket.arrives_at.hour - MORNING_HOUR) % 24 + MORNING_HOUR - 21)
        burden += UNSOCIABLE_HOUR * (early + late)
    if stay:
        discomfort = RATING_POINT_A_NIGHT * (5 - (stay.rating or 4)) + KM_FROM_CENTRE_A_NIGHT * (
            stay.km_from_centre or 0
        )
        burden += discomfort * stay.nights
    return burden + UNMET_WISH * sum(map(wishes.unmet_by, itinerary.offers))


def _is_among(name: str, liked: Sequence[str]) -> bool:
    return not liked or any(each.casefold() in name.casefold() for each in liked)


def _hours(span: timedelta) -> float:
    return span / timedelta(hours=1)
