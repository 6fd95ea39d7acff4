"""The intents, and the agent that each belongs to."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Intent(models.TextChoices):
    TRAVEL_APPLICATION = "travel_application", _("Apply for a trip")
    TRAVEL_MODIFY = "travel_modify", _("Change a trip")
    TRAVEL_CANCEL = "travel_cancel", _("Cancel a trip")
    APPROVAL_QUERY = "approval_query", _("Check an approval")
    TRAVEL_ORDER_QUERY = "travel_order_query", _("Show my trips")
    ITINERARY_PLANNING = "itinerary_planning", _("Plan a trip")
    FLIGHT_SEARCH = "flight_search", _("Search flights")
    TRAIN_SEARCH = "train_search", _("Search trains")
    HOTEL_SEARCH = "hotel_search", _("Search hotels")
    BOOKING = "booking", _("Book what was shown")
    BOOKING_QUERY = "booking_query", _("Show my bookings")
    BOOKING_CANCEL = "booking_cancel", _("Cancel a booking")
    REIMBURSEMENT = "reimbursement", _("Claim expenses")
    POLICY_QUERY = "policy_query", _("Ask about travel policy")
    ATTRACTIONS_QUERY = "attractions_query", _("Ask about sights")
    VISA_QUERY = "visa_query", _("Ask about visas")
    WEATHER_QUERY = "weather_query", _("Ask about the weather")
    GENERAL_INFO = "general_info", _("Ask for travel tips")
    PREFERENCE = "preference", _("Save or show preferences")
    GREETING = "greeting", _("Greeting")
    UNKNOWN = "unknown", _("Something else")


# An example can also teach that a sentence means nothing without the earlier turns, so that L2 abstains on its like.
FOLLOW_UP = "follow_up"
MEANINGS = [*Intent.choices, (FOLLOW_UP, _("Depends on earlier messages"))]

_INTENTS_OF = {
    "manage": ["travel_application", "travel_modify", "travel_cancel", "approval_query", "travel_order_query"],
    "plan": ["itinerary_planning", "flight_search", "train_search", "hotel_search"],
    "booking": ["booking", "booking_query", "booking_cancel"],
    "reimbursement": ["reimbursement"],
    "info": ["policy_query", "attractions_query", "visa_query", "weather_query", "general_info"],
    "master": ["preference", "greeting", "unknown"],
}
AGENT_OF = {Intent(intent): agent for agent, intents in _INTENTS_OF.items() for intent in intents}
