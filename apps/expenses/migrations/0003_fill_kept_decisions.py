"""Give existing claims, advances and invoices what they now keep, from the audit log and from today's rows."""

from decimal import Decimal

from django.db import migrations
from django.db.models import F, OuterRef, Subquery
from django.utils import timezone

INVOICE_FIELDS = (
    "type code number date buyer_name buyer_tax_id seller_name seller_tax_id item amount tax total currency passenger "
    "origin destination service travel_class travel_date departs_at nights reverses replaces"
)
STATUSES = ["submitted", "approved", "sanctioned", "paid", "returned", "withdrawn", "rejected"]


def keep_invoices_and_trips(apps, schema_editor):
    Invoice, ClaimLine = apps.get_model("invoices.Invoice"), apps.get_model("expenses.ClaimLine")
    submitted = ClaimLine.objects.filter(claim__submitted_at__isnull=False)
    Invoice.objects.update(doubts_as_read=F("doubts"))
    Invoice.objects.filter(id__in=submitted.values("invoice")).update(is_on_record=True)
    order = apps.get_model("orders.Order").objects.filter(id=OuterRef("order"))
    ClaimLine.objects.update(revision=Subquery(order.values("revision_in_force")))
    # A line that can still be changed is left to follow any correction since its invoice was read.
    decided = submitted.exclude(claim__status__in=["returned", "withdrawn"]).exclude(invoice=None)
    for line in decided.select_related("invoice").iterator():
        line.invoice_fields = {name: getattr(line.invoice, name) for name in INVOICE_FIELDS.split()}
        line.save(update_fields=["invoice_fields"])


def keep_histories(apps, schema_editor):
    entries = apps.get_model("core.AuditEntry").objects.filter(subject_type="expenses.claim").order_by("id")
    for claim in apps.get_model("expenses.Claim").objects.exclude(submitted_at=None).iterator():
        event = None
        for entry in entries.filter(subject_id=str(claim.pk), action__in=[f"claim.{each}" for each in STATUSES]):
            event = claim.events.create(
                at=entry.at,
                action=entry.action.removeprefix("claim."),
                actor_id=entry.actor_id,
                by_finance=entry.data["by_finance"],
                amount=entry.data["amount"],
                reason=entry.data.get("reason", ""),
            )
        if event and event.action in {"returned", "rejected"}:
            event.items = sorted(_items(claim))
            event.save()


def _items(claim):
    items = {f"allowance:{order.pk}" for order in claim.allowance_orders.all()}
    for line in claim.lines.exclude(kind__endswith="_allowance"):
        own = {f"invoice:{line.invoice_id}"} if line.invoice_id else set()
        if line.booking_id:
            own.add(f"{'fee' if line.kind == 'fee' else 'booking'}:{line.booking_id}")
        items |= own or {f"{line.kind}:{line.date}:{line.amount:.2f}"}
    return items


def keep_accounts(apps, schema_editor):
    """An account that was changed after the review is not the reviewed one, so that claim keeps none."""
    changes = apps.get_model("core.AuditEntry").objects.filter(action="user.bank_account_changed")
    for account in apps.get_model("accounts.BankAccount").objects.iterator():
        claims = apps.get_model("expenses.Claim").objects.filter(payee=account.user_id)
        claims = claims.filter(status__in=["sanctioned", "paid"])
        if changed := changes.filter(subject_id=str(account.user_id)).order_by("at").last():
            claims = claims.filter(events__action="sanctioned", events__at__gt=changed.at)
        claims.update(account_holder=account.holder, account_bank=account.bank, account_number=account.number)


def keep_repayments(apps, schema_editor):
    """Each is dated by when it was recorded."""
    entries = apps.get_model("core.AuditEntry").objects.filter(action="advance.repaid").order_by("id")
    for advance in apps.get_model("expenses.Advance").objects.filter(repaid__gt=0).iterator():
        for entry in entries.filter(subject_id=str(advance.pk)):
            advance.repayments.create(
                amount=Decimal(entry.data["amount"]),
                paid_on=timezone.localdate(entry.at),
                recorded_by_id=entry.actor_id,
            )


class Migration(migrations.Migration):
    dependencies = [("expenses", "0002_kept_decisions"), ("core", "0002_audit_is_append_only")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop, elidable=True)
        for step in (keep_invoices_and_trips, keep_histories, keep_accounts, keep_repayments)
    ]
