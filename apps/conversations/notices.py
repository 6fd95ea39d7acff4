from django.utils import translation
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.conversations.models import OrderOrigin
from apps.conversations.services import notice_post
from apps.core.outbox import subscribe
from apps.orders.approval import ORDER_DECIDED


@subscribe(ORDER_DECIDED, name="conversations.order_decided")
def tell_of_decision(*, order_id: int, approved: bool, approver_id: int, reason: str) -> None:
    origin = OrderOrigin.objects.filter(order_id=order_id).first()
    if origin is None:
        return
    order, conversation = origin.order, origin.conversation
    with translation.override(conversation.language):
        facts = {"approver": User.objects.get(id=approver_id), "order": order, "reason": reason}
        if not approved:
            text = _("%(approver)s rejected your trip %(order)s: %(reason)s") % facts
        elif reason:
            text = _("%(approver)s approved your trip %(order)s, and added: %(reason)s") % facts
        else:
            text = _("%(approver)s approved your trip %(order)s.") % facts
        next_step = (
            _("Plan this trip") if conversation.order == order else _("Plan trip %(number)s") % {"number": order.number}
        )
        notice_post(
            conversation,
            text,
            suggestions=[next_step] if approved else [],
            order=order_id,
            status="approved" if approved else "rejected",
        )
