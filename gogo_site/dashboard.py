"""The admin's first page: what waits for this person, and for an administrator what is still to set up."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import get_permission_codename
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.accounts.authentication import signed_in
from apps.accounts.models import User
from apps.accounts.roles import Role, role_allows
from apps.accounts.selectors import people_with_role
from apps.approvals.selectors import approvals_awaiting
from gogo_site.setup_steps import setup_steps

APPROVALS_SHOWN = 10


def dashboard(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    user = signed_in(request)
    steps = setup_steps() if user.is_superuser else []
    is_ready = all(step.is_done or step.is_optional for step in steps)
    # The other pages then lead back here, without working the checklist out again.
    if request.session.get("is_setting_up", False) == is_ready:
        request.session["is_setting_up"] = not is_ready
    return {
        **context,
        "title": _("My work"),
        "waiting": _waiting(request),
        "approvals": approvals_awaiting(user)
        .select_related("requester", "department")
        .order_by("id")[:APPROVALS_SHOWN],
        "setup": steps if not all(step.is_done for step in steps) else [],
        "is_ready": is_ready,
    }


def _waiting(request: HttpRequest) -> list[dict[str, Any]]:
    left_to_others = _roles_of_others(signed_in(request))
    tiles = []
    for page in admin.site._registry.values():
        to_view = f"{page.opts.app_label}.{get_permission_codename('view', page.opts)}"
        is_others = any(role_allows(role, to_view) for role in left_to_others)
        if hasattr(page, "waiting") and page.has_view_permission(request) and not is_others:
            view = f"admin:{page.opts.app_label}_{page.opts.model_name}"
            tiles += [
                {"title": work.title, "count": work.count, "link": f"{reverse(f'{view}_{work.view}')}?{work.query}"}
                for work in page.waiting(request)
                if work.count
            ]
    return tiles


def _roles_of_others(user: User) -> list[Role]:
    """An administrator may open every page, but a role's work is theirs only while nobody holds that role."""
    roles = [Role.POLICY, Role.FINANCE, Role.DESK] if user.is_superuser else []
    return [role for role in roles if role not in user.roles and people_with_role(role).exists()]
