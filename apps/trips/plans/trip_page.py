from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.orders.models import Order
from apps.orders.selectors import travellers_served
from apps.planning.models import Plan
from apps.planning.publishing import is_current
from apps.planning.selectors import plans_of
from apps.trips.plans.display import plan_context
from apps.trips.timeline import Entry, Section


def section(order: Order, user: User) -> Section | None:
    if order.status not in Order.LIVE or order.revision.end_date < timezone.localdate():
        return None
    if not travellers_served(order, user):
        return None
    plan = plans_of(user).filter(revision__order=order, revision__journey=order.revision.journey).first()
    return Section("plans/section.html", plan_context(plan) if plan and is_current(order, plan.revision) else {})


def entries(order: Order, user: User) -> list[Entry]:
    latest = Plan.objects.filter(revision__order=order, owner=user)[:1]
    return [Entry(plan.created_at, _("Plans made"), url=plan.get_absolute_url()) for plan in latest]
