"""Gather sanctioned claims, and mark them paid, once."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core.audit import audit
from apps.core.errors import InvalidInput, NotAllowed, NotFound, WrongState
from apps.core.models import AuditEntry
from apps.expenses.finance.staff import require_finance
from apps.expenses.models import Claim, PaymentBatch
from apps.expenses.progress import claim_move

MOST_CLAIMS = 1000
TRANSFERS_DOWNLOADED = "batch.transfers_downloaded"


@transaction.atomic
def batches_create(*, user: User, claim_ids: Collection[int] | None = None) -> list[PaymentBatch]:
    """One for each entity, of these claims or of all that wait. The person's own are left for someone else."""
    require_finance(user)
    waiting = Claim.objects.filter(status=Claim.Status.SANCTIONED, batch=None).exclude(payee=user)
    if claim_ids is not None:
        waiting = waiting.filter(id__in=claim_ids)
    by_entity: dict[int | None, list[int]] = defaultdict(list)
    for claim in waiting.select_for_update(no_key=True).order_by("id")[:MOST_CLAIMS]:
        by_entity[claim.entity_id].append(claim.pk)
    if not by_entity:
        raise WrongState(_("There is no claim to add: it must be sanctioned, in no other batch, and not your own."))
    batches = []
    for entity_id, ids in by_entity.items():
        batches.append(batch := PaymentBatch.objects.create(entity_id=entity_id, created_by=user))
        Claim.objects.filter(id__in=ids).update(batch=batch)
        audit("batch.created", batch, actor=user, claims=ids)
    return batches


@transaction.atomic
def batch_mark_paid(*, batch_id: int, user: User, paid_on: date, reference: str = "") -> PaymentBatch:
    batch = unpaid_batch(batch_id, user)
    claims = list(batch.claims.select_for_update(no_key=True).order_by("id"))
    if any(claim.payee_id == user.pk for claim in claims):
        raise NotAllowed(_("This batch holds a claim of yours, so someone else in finance must pay it."))
    if not timezone.localdate(batch.created_at) <= paid_on <= timezone.localdate():
        raise InvalidInput({"paid_on": _("Enter a day between the making of the batch and today.")})
    batch.paid_by, batch.paid_on, batch.reference = user, paid_on, reference
    batch.save()
    audit("batch.paid", batch, actor=user, paid_on=paid_on, reference=reference)
    for claim in claims:
        claim_move(claim, Claim.Status.PAID, actor=user, by_finance=True)
    return batch


@transaction.atomic
def batch_take_out(*, batch_id: int, user: User, claim_id: int | None = None, not_paid: bool = False) -> None:
    """One claim, or with none named all of them, to wait for another batch. A batch that is left empty is deleted.

    Once the transfers are downloaded the bank may have them, so the person must vouch that this was `not_paid`.
    """
    batch = unpaid_batch(batch_id, user)
    if downloads_of(batch) and not not_paid:
        problem = _("The transfers have been downloaded. Check with the bank, then tick this, or it may be paid twice.")
        raise InvalidInput({"not_paid": problem})
    claims = batch.claims.all() if claim_id is None else batch.claims.filter(id=claim_id)
    audit("batch.claims_taken_out", batch, actor=user, claims=list(claims.values_list("id", flat=True)))
    claims.update(batch=None)
    if not batch.claims.exists():
        batch.delete()


def downloads_of(batch: PaymentBatch) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.filter(subject_type=batch._meta.label_lower, subject_id=str(batch.pk))
    return entries.filter(action=TRANSFERS_DOWNLOADED).select_related("actor")


def unpaid_batch(batch_id: int, user: User) -> PaymentBatch:
    """Locked."""
    require_finance(user)
    batch = PaymentBatch.objects.select_for_update().filter(id=batch_id).first()
    if batch is None:
        raise NotFound(_("This batch has been dissolved."))
    if batch.paid_on:
        raise WrongState(_("%(person)s has already marked this batch as paid.") % {"person": batch.paid_by})
    return batch
