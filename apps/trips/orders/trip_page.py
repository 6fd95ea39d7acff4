"""The order's own entries in a trip's timeline, and its approvals'."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals.history import history_of
from apps.core.models import AuditEntry
from apps.orders.differences import revision_differences
from apps.orders.models import Order, OrderRevision
from apps.orders.selectors import APPROVAL_KIND, revisions_in_detail
from apps.trips.timeline import Entry


def entries(order: Order, user: User) -> Iterator[Entry]:
    revisions = {revision.number: revision for revision in revisions_in_detail().filter(order=order)}
    logged = AuditEntry.objects.filter(subject_type="orders.order", subject_id=str(order.pk))
    for entry in logged.select_related("actor").order_by("id"):
        if told := _told(entry, revisions[entry.data.get("revision", 1)]):
            yield told
    for each in history_of(APPROVAL_KIND, [revision.pk for revision in revisions.values()]):
        yield Entry(each.at, each.text, each.detail, tone=each.tone)


def _told(entry: AuditEntry, revision: OrderRevision) -> Entry | None:
    """Decisions are left to the approval's own history, which has every step."""
    who = {"who": entry.actor}
    match entry.action.removeprefix("order."):
        case "created":
            return Entry(entry.at, _("%(who)s filed the order") % who, revision.retroactive_reason)
        case "submitted":
            return Entry(entry.at, _("%(who)s submitted it for approval") % who)
        case "changed":
            lines = [
                *map(str, revision_differences(revision)),
                revision.change_reason and f"“{revision.change_reason}”",
            ]
            if revision.status == OrderRevision.Status.TOLERATED:
                lines.append(revision.get_status_display())
            text = _("%(who)s changed it (revision %(number)d)") % {**who, "number": revision.number}
            return Entry(entry.at, text, "\n".join(filter(None, lines)))
        case "withdrawn" | "change_withdrawn" if entry.actor is None:
            leaver = next((each for each in revision.people if each.username == entry.data.get("user")), None)
            return Entry(entry.at, _("Withdrawn from approval, since a traveller has left"), str(leaver or ""))
        case "withdrawn":
            return Entry(entry.at, _("%(who)s withdrew it") % who)
        case "change_withdrawn":
            return Entry(entry.at, _("%(who)s withdrew the change") % who)
        case "cancelled":
            return Entry(entry.at, _("%(who)s cancelled the trip") % who, tone="bad")
        case "completed":
            return Entry(entry.at, _("The trip is completed"), tone="good")
    return None
