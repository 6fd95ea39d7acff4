from django.utils.translation import gettext_lazy as _

from apps.agents.cards.plans import PLANS
from apps.agents.context import TravelContext
from apps.agents.tools.trips import OrderNumber, trip_meant
from apps.planning.services import plan_create
from apps.runtime.tools import Effect, Pause, tool


@tool(Effect.PROPOSES, _("Searching tickets and hotels"), group="suppliers")
def plan_trip(context: TravelContext, order: OrderNumber = "") -> Pause:
    """Search flights, trains and hotels for a trip, and show priced plans within policy to choose from."""
    plan = plan_create(order_id=trip_meant(context, order).pk, user=context.user)
    return Pause(PLANS.show(context, plan))
