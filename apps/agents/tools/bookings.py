from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _

from apps.agents.cards.bookings import BOOKING_CONFIRM, BOOKINGS
from apps.agents.cards.offers import brief
from apps.agents.context import TravelContext
from apps.agents.tools.trips import OrderNumber, trip_meant
from apps.bookings.selectors import bookings_of
from apps.core.errors import WrongState
from apps.planning.selectors import option_get, plans_of
from apps.runtime.tools import Effect, Pause, tool

LISTED = 12


@tool(Effect.PROPOSES, _("Preparing the booking"))
def propose_booking(
    context: TravelContext,
    option: Annotated[int | None, "Its number on the plans card. Omit for the one already chosen"] = None,
    order: OrderNumber = "",
) -> Pause:
    """Ask the user to confirm booking one of the plans that they were shown."""
    found = trip_meant(context, order)
    plan = plans_of(context.user).filter(revision=found.revision).first()
    if plan is None:
        raise WrongState(_("Trip %(order)s has no plan yet. Plan it first.") % {"order": found})
    return Pause(BOOKING_CONFIRM.propose(context, option_get(plan, option or plan.chosen_option or 0)))


@tool(Effect.READS, _("Looking up your bookings"))
def list_bookings(context: TravelContext) -> list[dict[str, Any]]:
    """Show the user their latest tickets and hotel bookings."""
    bookings = list(bookings_of(context.user).select_related("order")[:LISTED])[::-1]
    if bookings:
        BOOKINGS.show(context, bookings)
    return [{**brief(booking), "status": booking.status, "order": booking.order.number} for booking in bookings]
