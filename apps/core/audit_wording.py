"""What an audit entry's action is called on a page."""

from contextlib import suppress

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.utils.translation import gettext_lazy as _

from apps.core.models import AuditEntry

# By the part after the dot.
VERBS = {
    "added": _("Added"),
    "created": _("Created"),
    "changed": _("Changed"),
    "deleted": _("Deleted"),
    "imported": _("Imported"),
    "exported": _("Exported"),
    "saved": _("Stored"),
    "removed": _("Removed"),
    "enabled": _("Enabled"),
    "disabled": _("Disabled"),
    "submitted": _("Submitted"),
    "approved": _("Approved"),
    "rejected": _("Rejected"),
    "returned": _("Returned for changes"),
    "withdrawn": _("Withdrawn"),
    "cancelled": _("Cancelled"),
    "completed": _("Completed"),
    "change_withdrawn": _("Change withdrawn"),
    "handed_over": _("Handed over"),
    "passed_on": _("Passed on"),
    "passed_by_itself": _("Approved with no approver needed"),
    "ended": _("Ended"),
    "issued": _("Issued"),
    "invited": _("Invited"),
    "deactivated": _("Deactivated"),
    "role_granted": _("Role granted"),
    "password_set": _("Password set"),
    "password_reset_asked": _("New password asked for"),
    "details_changed": _("Profile changed"),
    "bank_account_changed": _("Bank account changed"),
    "document_added": _("ID document added"),
    "document_removed": _("ID document removed"),
    "numbers_revealed": _("Personal numbers revealed"),
    "passenger_revealed": _("Personal numbers revealed"),
    "recorded": _("Recorded"),
    "corrected": _("Corrected"),
    "taken": _("Taken"),
    "retried": _("Tried again"),
    "called": _("Called"),
    "taught": _("Taught"),
    "cities_changed": _("Cities changed"),
    "repaid": _("Paid back"),
    "paid": _("Paid out"),
    "dissolved": _("Dissolved"),
    "accounts_exported": _("Bank accounts exported"),
    "invoice_entered": _("Invoice number entered"),
    "payment_reported": _("Payment reported"),
}


def action_in_words(entry: AuditEntry) -> str:
    """An action that has no verb here is named for the status that its record took, or else shown as its code."""
    verb = entry.action.rpartition(".")[2]
    statuses = {}
    with suppress(LookupError, FieldDoesNotExist):
        statuses = dict(getattr(apps.get_model(entry.subject_type)._meta.get_field("status"), "flatchoices", ()))
    return str(VERBS.get(verb) or statuses.get(verb) or entry.action)
