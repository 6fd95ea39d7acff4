"""A submitted claim holds its invoices and its days, and lets them go when it is taken back."""

from django.db.models import Sum

from apps.expenses.identity import identity_of
from apps.expenses.locks import invoices_lock
from apps.expenses.models import Claim, ClaimLine, InvoiceHold
from apps.invoices.models import Invoice


def holds_follow(claim: Claim) -> None:
    """Bring the holds into line with the claim's status. The caller holds the claim's lock."""
    claim.days.update(is_held=claim.status in Claim.HOLDING)
    for invoice in invoices_lock(claim.lines.exclude(invoice=None).values_list("invoice", flat=True)):
        lines = ClaimLine.objects.filter(invoice=invoice, claim__status__in=Claim.HOLDING)
        if allocated := lines.aggregate(sum=Sum("amount"))["sum"]:
            held = {"identity": identity_of(invoice), "total": invoice.total, "allocated": allocated}
            InvoiceHold.objects.update_or_create(invoice=invoice, defaults=held)
        else:
            InvoiceHold.objects.filter(invoice=invoice).delete()
        Invoice.objects.filter(id=invoice.pk).update(is_claimed=bool(allocated), is_on_record=True)
