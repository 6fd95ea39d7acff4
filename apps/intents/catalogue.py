"""The intents. Routing, the recogniser's prompt, dispatch and the admin all learn of them here."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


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


# Each agent's intents, with what the recogniser is told of one whose name is not enough.
INTENTS_OF = {
    "manage": {
        Intent.TRAVEL_APPLICATION: "go on or apply for a trip",
        Intent.TRAVEL_MODIFY: "",
        Intent.TRAVEL_CANCEL: "",
        Intent.APPROVAL_QUERY: "",
        Intent.TRAVEL_ORDER_QUERY: "list trips",
    },
    "plan": {
        Intent.ITINERARY_PLANNING: "also changes to a plan that was shown",
        Intent.FLIGHT_SEARCH: "",
        Intent.TRAIN_SEARCH: "",
        Intent.HOTEL_SEARCH: 'also "book a flight" when none was shown',
    },
    "booking": {
        Intent.BOOKING: "of something shown or named, or recording what was bought elsewhere",
        Intent.BOOKING_QUERY: "",
        Intent.BOOKING_CANCEL: "",
    },
    "reimbursement": {Intent.REIMBURSEMENT: "claim expenses, or a claim's status"},
    "info": {
        Intent.POLICY_QUERY: "also questions about an action, like its fee",
        Intent.ATTRACTIONS_QUERY: "",
        Intent.VISA_QUERY: "",
        Intent.WEATHER_QUERY: "",
        Intent.GENERAL_INFO: "practical travel knowledge",
    },
    "master": {
        Intent.PREFERENCE: "a lasting one",
        Intent.GREETING: "",
        Intent.UNKNOWN: "anything unrelated to travel, or a mere report of the past",
    },
}
AGENT_OF = {intent: agent for agent, intents in INTENTS_OF.items() for intent in intents}
# These only list the user's records, which needs no model even when there is one.
ROUTINE_QUERIES = {Intent.TRAVEL_ORDER_QUERY, Intent.APPROVAL_QUERY, Intent.BOOKING_QUERY}
# These end in a card that the user must answer.
ASKING = {
    Intent.TRAVEL_APPLICATION,
    Intent.TRAVEL_MODIFY,
    Intent.TRAVEL_CANCEL,
    Intent.ITINERARY_PLANNING,
    Intent.BOOKING,
    Intent.BOOKING_CANCEL,
    Intent.REIMBURSEMENT,
}

# An example can also teach that a sentence means nothing without the earlier turns, so that L2 abstains on its like.
FOLLOW_UP = "follow_up"


# Fields take their choices from functions, so that a new intent needs no migration.
def intent_choices() -> list[tuple[str, StrOrPromise]]:
    return list(Intent.choices)


def meaning_choices() -> list[tuple[str, StrOrPromise]]:
    return [*Intent.choices, (FOLLOW_UP, _("Depends on earlier messages"))]
