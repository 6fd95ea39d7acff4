"""What each role may do in the admin. Everyone with an account is an employee, and can travel."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    APPROVER = "approver", _("Approver")
    POLICY = "policy", _("Policy staff")
    FINANCE = "finance", _("Finance")
    ADMINISTRATOR = "administrator", _("Administrator")


def _view(*models: str) -> set[str]:
    return {model.replace(".", ".view_") for model in models}


def _edit(*models: str) -> set[str]:
    return {model.replace(".", f".{verb}_") for model in models for verb in ("view", "add", "change", "delete")}


# An administrator has every permission.
PERMISSIONS: dict[str, set[str]] = {
    Role.APPROVER: _view("approvals.approval"),
    Role.POLICY: _edit("policy.standard", "intents.intentrule", "intents.example", "places.city")
    | _view("accounts.grade", "intents.routedmessage"),
    Role.FINANCE: _view("orders.order", "bookings.booking", "bookings.moneyentry") | _edit("accounts.costcentre"),
}
