"""My trips, and one trip."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.authentication import signed_in
from apps.accounts.models import User
from apps.core.errors import Refusal
from apps.core.text import storable
from apps.notifications.services import notices_settle
from apps.orders.conflicts import order_conflicts
from apps.orders.differences import revision_differences
from apps.orders.estimates import estimate_lines
from apps.orders.findings import revision_findings
from apps.orders.models import Order
from apps.orders.progress import order_progress
from apps.orders.selectors import manages, order_actions, orders_matching, orders_of
from apps.orders.services import ORDER_ACTIONS
from apps.trips.bookings.views import former_trip
from apps.trips.orders.forms import accepts_conflicts, posted_values
from apps.trips.orders.outcomes import outcome_of
from apps.trips.parts import trip_sections, trip_timeline

TRIPS_TO_A_PAGE = 50
REPEATABLE = (Order.Status.APPROVED, Order.Status.COMPLETED, Order.Status.CANCELLED)


@login_required
def trip_list(request: HttpRequest) -> HttpResponse:
    tabs = _tabs()
    show = request.GET.get("show", "")
    show = show if show in tabs else ""
    words = storable(request.GET.get("q", ""))[:200]
    orders = orders_matching(orders_of(signed_in(request)).filter(tabs[show][1]), words)
    if show == "upcoming":
        orders = orders.order_by("revision_in_force__start_date", "id")
    context = {
        "page": Paginator(orders, TRIPS_TO_A_PAGE).get_page(request.GET.get("page")),
        "tabs": [(name, label) for name, (label, _filter) in tabs.items()],
        "show": show,
        "words": words,
    }
    return render(request, "trips/list.html", context)


@login_required
def trip_detail(request: HttpRequest, order_id: int) -> HttpResponse:
    user = signed_in(request)
    if (order := orders_of(user).filter(id=order_id).first()) is None:
        return former_trip(request, order_id)
    if (action := request.POST.get("action", "")) in ORDER_ACTIONS:
        options = {"accept_conflicts": accepts_conflicts(posted_values(request.POST))} if action == "submit" else {}
        try:
            order = ORDER_ACTIONS[action](order_id=order_id, user=user, **options)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        else:
            messages.success(request, outcome_of(action, order))
        return redirect(order)
    notices_settle(user_ids=[user.pk], link=order.get_absolute_url())
    sections = trip_sections(order, user)
    context = {
        **_about(order, user),
        "sections": [render_to_string(each.template, {"order": order, **each.context}, request) for each in sections],
        "timeline": trip_timeline(order, user),
    }
    return render(request, "trips/detail.html", context)


def _about(order: Order, user: User) -> dict[str, Any]:
    return {
        "order": order,
        "revision": order.revision,
        "actions": order_actions(order, user),
        "may_repeat": order.status in REPEATABLE and manages(user, order),
        "progress": order_progress(order),
        "estimate_lines": estimate_lines(order.revision),
        "findings": revision_findings(order.revision),
        "conflicts": order_conflicts(order, reader=user),
        "differences": revision_differences(order.pending_revision) if order.pending_revision else [],
    }


def _tabs() -> dict[str, tuple[str, Q]]:
    to_come = Q(revision_in_force__end_date__gte=timezone.localdate())
    return {
        "": (_("All"), Q()),
        "upcoming": (_("Upcoming"), Q(to_come, status=Order.Status.APPROVED)),
        "waiting": (_("Awaiting approval"), Q(status=Order.Status.SUBMITTED) | Q(pending_revision__isnull=False)),
        "drafts": (_("Drafts"), Q(status=Order.Status.DRAFT)),
        "past": (_("Past"), Q(status=Order.Status.COMPLETED) | Q(~to_come, status=Order.Status.APPROVED)),
    }
