"""A sanction holds only while what finance saw still holds. Otherwise the claim goes back to finance."""

from django.urls import reverse
from django.utils.translation import gettext as _

from apps.expenses.checks.since import losses_since
from apps.expenses.finance.offsets import open_advances
from apps.expenses.finance.staff import tell_finance
from apps.expenses.models import Claim
from apps.expenses.models.claims import account_details
from apps.expenses.progress import claim_move
from apps.expenses.selectors import account_of

Cause = Claim.Cause


def cause_to_review(claim: Claim) -> Claim.Cause | None:
    """Why a sanctioned claim should not be paid as it is."""
    if claim.payable and account_details(claim.account) != account_details(account_of(claim.payee)):
        return Cause.ACCOUNT
    if losses_since([claim]):
        return Cause.LOSS
    if claim.payable and claim.payee.is_leaving and open_advances(claim.payee).exists():
        return Cause.LEAVER
    return Cause.ADVANCE if claim.review_cause == Cause.ADVANCE else None


def claim_recheck(claim: Claim) -> None:
    """The caller holds the payments' lock and the claim's."""
    if cause := cause_to_review(claim):
        claim_reopen(claim, cause)
    elif claim.review_cause:
        Claim.objects.filter(id=claim.pk).update(review_cause="")


def claim_reopen(claim: Claim, cause: Claim.Cause) -> None:
    """One that is in a batch may be with the bank already, so it stays there until finance takes it out."""
    if claim.batch_id is None:
        claim_move(claim, Claim.Status.APPROVED, actor=None, cause=cause)
        tell_finance(
            claim,
            title=lambda: f"{_('Review it again')} · {claim} · {claim.payee}",
            body=cause.label,
            link=reverse("admin:expenses_claim_change", args=[claim.pk]),
        )
    elif claim.review_cause not in {cause, Cause.ADVANCE}:
        Claim.objects.filter(id=claim.pk).update(review_cause=cause)
        tell_finance(
            claim,
            title=lambda: f"{_('Check before you pay')} {claim.batch} · {claim} · {claim.payee}",
            body=cause.label,
            link=reverse("admin:expenses_paymentbatch_change", args=[claim.batch_id]),
        )
