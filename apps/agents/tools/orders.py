from datetime import date
from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from apps.agents.cards.orders import ORDER_CANCEL, ORDER_FORM, ORDERS
from apps.agents.context import TravelContext
from apps.agents.tools.trips import OrderNumber, trip_meant
from apps.bookings.selectors import live_bookings
from apps.core.errors import WrongState
from apps.orders.models import Order
from apps.orders.selectors import orders_of
from apps.places.selectors import city_find, city_get
from apps.policy.selectors import standard_for
from apps.policy.verdicts import describe_standard
from apps.runtime.tools import Effect, Pause, tool

LISTED = 10
ShortText = Annotated[str, Field(max_length=400)]


@tool(Effect.PROPOSES, _("Filling in the application"))
def propose_order(
    context: TravelContext,
    destination: Annotated[ShortText, "City"] = "",
    origin: Annotated[ShortText, "City. Omit for the user's home city"] = "",
    start_date: date | None = None,
    end_date: Annotated[date | None, "The day of return"] = None,
    purpose: ShortText = "",
) -> Pause:
    """Show a travel application form for the user to check and submit. Omit what they did not say: they fill it in."""
    home = context.user.home_city
    values = {
        "origin": _city_name(origin) or (home.name if home else None),
        "destination": _city_name(destination),
        "start_date": start_date.isoformat() if start_date else None,
        "end_date": end_date.isoformat() if end_date else None,
        "purpose": purpose or None,
    }
    # A second form for the same city in the same week is a correction of the first.
    subject = f"{values['destination']!s:.100} {start_date and start_date.isocalendar()[:2]}"
    filled = ", ".join(f"{name} {value}" for name, value in values.items() if value)
    summary = " ".join([f"an application form, not yet submitted: {filled}.", *ORDER_FORM.problems(values).values()])
    return Pause(ORDER_FORM.create(context, values, subject=subject, summary=summary).summary)


@tool(Effect.PROPOSES, _("Preparing the cancellation"))
def propose_order_cancellation(context: TravelContext, order: OrderNumber = "") -> Pause:
    """Ask the user to confirm cancelling a trip. Its bookings are not cancelled with it."""
    found = trip_meant(context, order)
    if found.status not in Order.LIVE:
        raise WrongState(_("Trip %(order)s is already closed.") % {"order": found})
    values = {"order": found.pk, "bookings": live_bookings(context.user, found).count()}
    summary = f"confirm cancelling {found}. It is not cancelled yet."
    return Pause(ORDER_CANCEL.create(context, values, subject=found.number, summary=summary).summary)


@tool(Effect.READS, _("Looking up your trips"))
def list_orders(context: TravelContext) -> list[dict[str, Any]]:
    """Show the user their latest trips, with each one's status and approver."""
    orders = list(orders_of(context.user)[:LISTED])
    rows = ORDERS.show(context, orders) if orders else []
    return [
        {name: row[name] for name in row if row[name] and name not in {"id", "requester", "created_at"}} for row in rows
    ]


@tool(Effect.READS, _("Looking up your standard"))
def get_standard(context: TravelContext, city: ShortText) -> dict[str, str]:
    """The user's hotel cap, cabin and train class in a city."""
    found, grade = city_get(city), context.user.grade
    return {"city": str(found), "grade": str(grade or "—"), "standard": describe_standard(standard_for(grade, found))}


def _city_name(text: str) -> str | None:
    """A name that is not known is kept as it was said, for the form to show with its error."""
    city = city_find(text) if text else None
    return city.name if city else text or None
