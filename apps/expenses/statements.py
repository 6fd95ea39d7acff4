"""A claim as it is shown: on its card, its page, the approver's and finance's screens, and paper."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from django.utils.translation import gettext as _

from apps.core.money import format_money
from apps.core.text import shortened
from apps.expenses.arithmetic import total
from apps.expenses.findings import Finding, Level
from apps.expenses.journeys import Cost, Trip
from apps.expenses.matching import MARGIN
from apps.expenses.models import Advance, ClaimDay, ClaimLine, Kind


@dataclass(frozen=True)
class Statement:
    lines: list[ClaimLine]
    days: list[ClaimDay]
    trips: list[Trip]
    # Each advance with what this claim settles of it, or would.
    advances: list[tuple[Advance, Decimal]]
    explanation: str
    notes: list[str] = field(default_factory=list)
    sanctioned: Decimal | None = None

    @property
    def title(self) -> str:
        routes = "; ".join(trip.revision.route for trip in self.trips)
        kinds = " / ".join(dict.fromkeys(line.get_kind_display() for line in self.lines))
        return shortened(routes or kinds or _("Expense claim"), 200)

    @property
    def has_several_trips(self) -> bool:
        return len({line.order_id for line in self.lines}) > 1

    @property
    def claimed(self) -> Decimal:
        return total(line.claimed for line in self.lines)

    @property
    def tax(self) -> Decimal:
        return total(line.tax for line in self.lines)

    @property
    def offset(self) -> Decimal:
        return total(amount for _advance, amount in self.advances)

    @property
    def payable(self) -> Decimal:
        return total(line.value for line in self.lines) - self.offset

    @property
    def company_costs(self) -> list[Cost]:
        return [cost for trip in self.trips for cost in trip.costs if cost.company]

    @property
    def company_paid(self) -> Decimal:
        return total(cost.company for cost in self.company_costs)

    @property
    def exceptions(self) -> list[tuple[ClaimLine, Finding]]:
        return self._findings(Level.EXCEPTION)

    @property
    def remarks(self) -> list[tuple[ClaimLine, Finding]]:
        return self._findings(Level.NOTE)

    @property
    def refusals(self) -> list[tuple[ClaimLine, Finding]]:
        return self._findings(Level.REFUSED)

    @property
    def missing(self) -> list[str]:
        """The lines with no invoice, and the tickets and stays that nothing accounts for."""
        bare = [line for line in self.lines if not (line.invoice_id or line.is_allowance)]
        gaps = [gap for trip in self.trips if trip.was_travelled for gap in self._gaps(trip)]
        return [*(f"{line.date:%m-%d} {line} {format_money(line.claimed)}" for line in bare), *gaps]

    def _findings(self, level: Level) -> list[tuple[ClaimLine, Finding]]:
        return [(line, finding) for line in self.lines for finding in line.findings if finding.level == level]

    def _gaps(self, trip: Trip) -> Iterator[str]:
        booked = {
            (cost.booking.leg_key, cost.booking.kind == Kind.HOTEL) for cost in trip.costs if cost.booking.is_live
        }
        own = [line for line in self.lines if line.order_id == trip.order.pk]
        lines = [*own, *(line for line in trip.lines_claimed if line not in own)]
        tickets = [line for line in lines if line.kind in {Kind.FLIGHT, Kind.TRAIN} and not line.booking_id]
        for leg in trip.revision.legs.all():
            nearest = min(tickets, key=lambda line: abs(line.date - leg.date), default=None)
            if (leg.key, False) in booked:
                continue
            if nearest and abs(nearest.date - leg.date) <= MARGIN:
                tickets = [line for line in tickets if line is not nearest]
            else:
                yield f"{leg.date:%m-%d} " + _("The ticket from %(origin)s to %(destination)s") % {
                    "origin": leg.origin,
                    "destination": leg.destination,
                }
        for stay in trip.revision.stays:
            is_claimed = any(line.kind == Kind.HOTEL and line.city_id == stay.city.pk for line in lines)
            if not is_claimed and (stay.leg.key, True) not in booked:
                yield f"{stay.check_in:%m-%d} " + _("The hotel in %(city)s") % {"city": stay.city}
