"""What the others on a trip are told when it changes with no approval, whose outcome would have told them."""

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.notifications.services import Wording, notify
from apps.orders.models import Order


def tell_of_cancellation(order: Order, *, actor: User) -> None:
    _tell_others(order, actor, lambda: _("%(who)s cancelled trip %(order)s") % {"who": actor, "order": order})


def tell_of_new_dates(order: Order, *, actor: User) -> None:
    _tell_others(order, actor, lambda: _("%(who)s moved the dates of trip %(order)s") % {"who": actor, "order": order})


def _tell_others(order: Order, actor: User, title: Wording) -> None:
    revision = order.revision
    for person in {order.requester, *revision.people} - {actor}:
        notify(user=person, title=title, body=lambda: revision.dates, link=order.get_absolute_url())
