from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from apps.accounts.authentication import signed_in
from apps.accounts.models import User
from apps.bookings.selectors import live_bookings
from apps.chat.intake import LONGEST_MESSAGE
from apps.chat.rendering import PageRenderer
from apps.conversations.events import events_after
from apps.conversations.selectors import conversations_of
from apps.orders.models import Order
from apps.orders.selectors import upcoming_orders
from apps.places.models import City

LISTED_CONVERSATIONS = 100


@login_required
@never_cache
def chat(request: HttpRequest, conversation_id: UUID | None = None) -> HttpResponse:
    user = signed_in(request)
    conversation = get_object_or_404(conversations_of(user), id=conversation_id) if conversation_id else None
    events = events_after(conversation.id, 0, most=None) if conversation else []
    context = {
        "conversation": conversation,
        "conversations": conversations_of(user).filter(last_seq__gt=0)[:LISTED_CONVERSATIONS],
        # The page applies these exactly as it will apply the ones that come later.
        "events": PageRenderer(get_language()).render(events),
        "starters": [] if events else _starters(user),
        "cities": City.objects.filter(size__gt=City.Size.SMALL).only("name", "name_en"),
        "longest_message": LONGEST_MESSAGE,
    }
    return render(request, "chat/chat.html", context)


def _starters(user: User) -> list[str]:
    approved = upcoming_orders(user).filter(status=Order.Status.APPROVED)[:2]
    return [
        *(
            _("Plan trip %(number)s") % {"number": order}
            for order in approved
            if not live_bookings(user, order).exists()
        ),
        _("Business trip from Shanghai to Beijing next Wednesday, back on Friday, to visit a client"),
        _("What is my hotel cap in Beijing?"),
        _("Show my trips"),
    ]
