from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Literal

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from apps.agents.cards.listings import OFFERS
from apps.agents.context import TravelContext
from apps.agents.planning.briefs import offer_line
from apps.core.errors import InvalidInput
from apps.places.selectors import city_get
from apps.places.vocabulary import Kind
from apps.planning.demands import Clock, Yuan
from apps.planning.listings import Limits, listing_for
from apps.policy.verdicts import Compliance
from apps.runtime.tools import Effect, tool
from apps.suppliers.search import Query, StayQuery, TicketQuery

TOLD = 12
SearchKind = Literal["flight", "train", "high_speed", "hotel"]
Name = Annotated[str, Field(max_length=50)]


@tool(Effect.READS, _("Searching"))
def search_offers(
    context: TravelContext,
    kind: SearchKind,
    city: Annotated[Name, "Destination"],
    day: date,
    origin: Annotated[Name, "Omit for the home city"] = "",
    check_out: date | None = None,
    depart_after: Clock | None = None,
    depart_before: Clock | None = None,
    max_price: Yuan | None = None,
    keyword: Annotated[Name, "Hotel name or landmark"] = "",
) -> str:
    """Show a sortable list of flights, trains or hotels. Needs no trip."""
    query: Query
    if kind == "hotel":
        query = StayQuery(city_get(city), day, check_out or min(day, date.max - timedelta(1)) + timedelta(1), keyword)
    elif start := city_get(origin) if origin else context.user.home_city:
        query = TicketQuery(Kind.FLIGHT if kind == "flight" else Kind.TRAIN, start, city_get(city), day)
    else:
        raise InvalidInput({"origin": _("Which city do you leave from?")})
    limits = Limits(depart_after, depart_before, kind == "high_speed", Decimal(str(max_price or 0)))
    listing = listing_for(context.user, query, limits)
    OFFERS.show(context, query, listing)
    cheapest = sorted(listing.rows, key=lambda row: (not row.offer.has_price, row.offer.price))[:TOLD]
    lines = [f"{offer_line(row.offer).partition(' ')[2]} {Compliance(row.compliance).label}" for row in cheapest]
    heading = f"The user is shown {len(listing.rows)} of {listing.found}. The cheapest {len(cheapest)}:"
    return "\n".join([heading, *lines, *listing.warnings])
