"""The kinds of card. Each has one class here and one template in templates/cards/."""

from apps.agents.cards.base import CardKind
from apps.agents.cards.bookings import BOOKING_CONFIRM, BOOKINGS
from apps.agents.cards.intent_choice import INTENT_CHOICE
from apps.agents.cards.orders import ORDER_CANCEL, ORDER_FORM, ORDERS
from apps.agents.cards.plans import PLANS
from apps.agents.cards.preferences import PREFERENCE_SAVED
from apps.agents.cards.questions import QUESTION

CARD_KINDS: dict[str, CardKind] = {
    kind.name: kind
    for kind in (
        ORDER_FORM,
        ORDER_CANCEL,
        ORDERS,
        PLANS,
        BOOKING_CONFIRM,
        BOOKINGS,
        PREFERENCE_SAVED,
        QUESTION,
        INTENT_CHOICE,
    )
}
