"""Money lent before a trip, and how it comes back."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core.audit import audit
from apps.core.errors import InvalidInput, WrongState
from apps.core.money import format_money
from apps.expenses.arithmetic import ZERO, offsets, total
from apps.expenses.finance.staff import require_finance
from apps.expenses.locks import payee_lock
from apps.expenses.models import Advance, Claim
from apps.orders.models import Order


def open_advances(payee: User) -> QuerySet[Advance]:
    return payee.advances.filter(amount__gt=F("offset") + F("repaid")).order_by("paid_on", "id")


def advances_against(payee: User, order_ids: Collection[int], due: Decimal) -> list[tuple[Advance, Decimal]]:
    """What a claim would settle. An advance for another trip is left for that trip's claim, unless it is off."""
    is_off = Q(order__status__in=[Order.Status.CANCELLED, Order.Status.REJECTED])
    advances = list(open_advances(payee).filter(Q(order=None) | Q(order__in=order_ids) | is_off))
    taken = offsets(due, [advance.balance for advance in advances])
    return [(advance, amount) for advance, amount in zip(advances, taken, strict=True) if amount]


def advances_offset(claim: Claim, due: Decimal) -> Decimal:
    """The caller holds the payee's lock."""
    order_ids = {line.order_id for line in claim.lines.all() if line.order_id}
    settled = advances_against(claim.payee, order_ids, due)
    for advance, amount in settled:
        claim.offsets.create(advance=advance, amount=amount)
        Advance.objects.filter(id=advance.pk).update(offset=F("offset") + amount)
    return total(amount for _advance, amount in settled)


def advances_reopen(claim: Claim) -> None:
    """The caller holds the payee's lock."""
    for offset in claim.offsets.all():
        Advance.objects.filter(id=offset.advance_id).update(offset=F("offset") - offset.amount)
        offset.delete()


@transaction.atomic
def advance_record(
    *, user: User, payee: User, amount: Decimal, paid_on: date, purpose: str, order: Order | None = None
) -> Advance:
    require_finance(user, for_payee_id=payee.pk)
    if amount <= ZERO:
        raise InvalidInput({"amount": _("Enter an amount above zero.")})
    if paid_on > timezone.localdate():
        raise InvalidInput({"paid_on": _("Record it once the money has gone out.")})
    if order and not order.revision.travellers.filter(user=payee).exists():
        raise InvalidInput({"order": _("This person does not travel on that trip.")})
    payee_lock(payee.pk)
    terms = {"amount": amount, "paid_on": paid_on, "purpose": purpose, "order": order}
    if same := payee.advances.filter(**terms).first():
        raise WrongState(
            _("This is recorded already, as %(advance)s. If it is a second one, say so in its purpose.")
            % {"advance": same}
        )
    advance = payee.advances.create(**terms, recorded_by=user)
    audit("advance.recorded", advance, actor=user, amount=amount)
    return advance


@transaction.atomic
def advance_repay(*, advance_id: int, user: User, amount: Decimal, balance: Decimal) -> Advance:
    """`balance` is the one that the person saw, so that a form sent twice counts once."""
    advance = Advance.objects.get(id=advance_id)
    require_finance(user, for_payee_id=advance.payee_id)
    payee_lock(advance.payee_id)
    advance.refresh_from_db()
    if balance != advance.balance:
        raise WrongState(_("The balance has changed since you opened this page. Check it again."))
    if not ZERO < amount <= advance.balance:
        problem = _("Enter an amount above zero and at most %(limit)s.") % {"limit": format_money(advance.balance)}
        raise InvalidInput({"amount": problem})
    advance.repaid += amount
    advance.save(update_fields=["repaid"])
    audit("advance.repaid", advance, actor=user, amount=amount)
    return advance
