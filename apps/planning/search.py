"""Gather what the company's suppliers sell for a trip and its standard allows."""

from collections.abc import Sequence
from typing import TypeVar

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core.errors import WrongState
from apps.core.template_filters import day
from apps.orders.models import Leg, OrderRevision
from apps.places.vocabulary import Kind
from apps.planning import engine
from apps.planning.selectors import offer_verdict
from apps.policy.models import Standard
from apps.policy.verdicts import Compliance
from apps.suppliers.interface import Supplier, SupplierError
from apps.suppliers.offers import Stay, Ticket
from apps.suppliers.selectors import chosen_suppliers

SomeOffer = TypeVar("SomeOffer", Ticket, Stay)


def find_itineraries(revision: OrderRevision, standard: Standard | None) -> list[engine.Itinerary]:
    """At least one, or a refusal that names what is in the way."""
    suppliers = chosen_suppliers()
    if not suppliers.keys() & {Kind.FLIGHT, Kind.TRAIN}:
        raise WrongState(_("No supplier of tickets is set up yet. An administrator chooses them in the admin."))
    try:
        outbound, back = (_tickets(suppliers, leg, standard) for leg in revision.legs.all())
        pairs = list(engine.feasible_pairs(outbound, back))
        if not pairs:
            raise WrongState(
                _("No way there and back leaves %(hours)d hours at the destination. Try returning a day later.")
                % {"hours": engine.LEAST_TIME_THERE.seconds // 3600}
            )
        spans = {nights for pair in pairs if (nights := engine.nights_between(*pair))}
        hotels = suppliers.get(Kind.HOTEL)
        found = {nights: hotels.search_stays(revision.destination, *nights) for nights in spans} if hotels else {}
    except SupplierError as error:
        raise WrongState(str(error)) from error
    if itineraries := engine.combine(pairs, {nights: _allowed(stays, standard) for nights, stays in found.items()}):
        return itineraries
    if not hotels:
        raise WrongState(_("No supplier of hotels is set up yet. An administrator chooses them in the admin."))
    raise _nothing_fits([stay for stays in found.values() for stay in stays], standard, str(revision.destination))


def _tickets(suppliers: dict[Kind, Supplier], leg: Leg, standard: Standard | None) -> list[Ticket]:
    in_time = [
        ticket
        for kind, supplier in suppliers.items()
        if kind != Kind.HOTEL
        for ticket in supplier.search_tickets(kind, leg.origin, leg.destination, leg.date)
        if ticket.departs_at - engine.ACCESS_TIME[ticket.kind] / 2 >= timezone.now()
    ]
    if allowed := _allowed(in_time, standard):
        return allowed
    raise _nothing_fits(in_time, standard, f"{leg.origin} → {leg.destination} {day(leg.date)}")


def _allowed(offers: Sequence[SomeOffer], standard: Standard | None) -> list[SomeOffer]:
    return [offer for offer in offers if offer_verdict(standard, offer).compliance != Compliance.BREACH]


def _nothing_fits(offers: Sequence[Ticket | Stay], standard: Standard | None, what: str) -> WrongState:
    if not offers:
        return WrongState(_("Nothing is on sale any more for %(what)s. Try another date.") % {"what": what})
    return WrongState(
        _("Everything on sale for %(what)s is over your standard (%(limit)s). Ask policy staff about it.")
        % {"what": what, "limit": offer_verdict(standard, offers[0]).limit}
    )
