"""How the admin looks, and its menu."""

from typing import Any

from django.templatetags.static import static
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


def _entry(title: StrOrPromise, icon: str, model: str) -> dict[str, Any]:
    app, name = model.split(".")
    return {
        "title": title,
        "icon": icon,
        "link": reverse_lazy(f"admin:{app}_{name}_changelist"),
        "permission": lambda request: request.user.has_perm(f"{app}.view_{name}"),
    }


_MENU = [
    (
        _("Travel"),
        [
            _entry(_("Approvals"), "approval", "approvals.approval"),
            _entry(_("Orders"), "luggage", "orders.order"),
            _entry(_("Bookings"), "confirmation_number", "bookings.booking"),
        ],
    ),
    (
        _("Policy"),
        [
            _entry(_("Standards"), "rule", "policy.standard"),
            _entry(_("Intent rules"), "alt_route", "intents.intentrule"),
            _entry(_("Examples"), "format_quote", "intents.example"),
            _entry(_("Sentences to teach"), "school", "intents.routedmessage"),
            {
                **_entry(_("Try a sentence"), "science", "intents.example"),
                "link": reverse_lazy("admin:intents_example_try"),
            },
            _entry(_("Cities"), "location_city", "places.city"),
        ],
    ),
    (
        _("Company"),
        [
            _entry(_("People"), "group", "accounts.user"),
            _entry(_("Departments"), "lan", "accounts.department"),
            _entry(_("Grades"), "stairs", "accounts.grade"),
            _entry(_("Legal entities"), "domain", "accounts.legalentity"),
            _entry(_("Cost centres"), "payments", "accounts.costcentre"),
        ],
    ),
    (
        _("System"),
        [
            _entry(_("Suppliers"), "storefront", "suppliers.supplierchoice"),
            _entry(_("Runs"), "account_tree", "conversations.run"),
            _entry(_("Model use"), "monitoring", "conversations.modeluse"),
            _entry(_("API tokens"), "key", "accounts.apitoken"),
            _entry(_("Audit log"), "history", "core.auditentry"),
        ],
    ),
]

UNFOLD = {
    "SITE_TITLE": "GoGo",
    "SITE_HEADER": "GoGo",
    "SITE_SYMBOL": "flight_takeoff",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": lambda request: static("gogo/icon.svg")}],
    "SHOW_LANGUAGES": True,
    "STYLES": [lambda request: static("gogo/admin.css")],
    "COLORS": {
        "primary": {
            "50": "#f0fdfa", "100": "#ccfbf1", "200": "#99f6e4", "300": "#5eead4", "400": "#2dd4bf", "500": "#0d9488",
            "600": "#0f766e", "700": "#115e59", "800": "#134e4a", "900": "#0b3b38", "950": "#042f2e",
        }
    },
    "SIDEBAR": {"navigation": [{"title": title, "items": items} for title, items in _MENU]},
}  # fmt: skip
