import re
from datetime import date, timedelta
from decimal import Decimal

from django.db.models import Q, QuerySet

from apps.accounts.models import BankAccount, User
from apps.approvals.selectors import approvals_assigned_to
from apps.core.errors import NotFound
from apps.expenses.drafts import DayMark, Draft, Expense
from apps.expenses.finance.staff import is_finance
from apps.expenses.models import Claim, ClaimLine, ExchangeRate

APPROVAL_KIND = "claim"
RATE_LASTS = timedelta(days=31)


def claims_visible_to(user: User) -> QuerySet[Claim]:
    """Their own, those that are or were theirs to approve, and for finance all that were ever submitted."""
    return Claim.objects.filter(Q(payee=user) | Q(id__in=_claims_decided_by(user)))


def claim_get(user: User, claim_id: int) -> Claim:
    if claim := claims_visible_to(user).filter(id=claim_id).first():
        return claim
    raise NotFound


def claim_id_in(number: str) -> int | None:
    """BX000123 or bx123."""
    digits = re.fullmatch(r"(?i)BX([0-9]{1,12})", number.strip())
    return int(digits[1]) if digits else None


def invoices_shared_with(user: User) -> Q:
    return Q(id__in=ClaimLine.objects.filter(claim__in=_claims_decided_by(user)).values("invoice"))


def _claims_decided_by(user: User) -> QuerySet[Claim]:
    if is_finance(user):
        return Claim.objects.filter(submitted_at__isnull=False)
    return Claim.objects.filter(
        id__in=approvals_assigned_to(user).filter(subject_kind=APPROVAL_KIND).values("subject_id")
    )


def lacks_account(payee: User) -> bool:
    return not BankAccount.objects.filter(user=payee).exists()


def finance_rate(currency: str, day: date) -> Decimal | None:
    rates = ExchangeRate.objects.filter(currency=currency, starts_on__range=(day - RATE_LASTS, day))
    return rates.values_list("rate", flat=True).first()


def draft_of(claim: Claim) -> Draft:
    """What the payee asked for, as it can be assessed again."""
    return Draft(
        lines=tuple(expense_of(line) for line in claim.lines.select_related("city") if not line.is_allowance),
        allowances=tuple(claim.allowance_orders.values_list("id", flat=True)),
        days=tuple(
            DayMark(date=day.date, personal=day.is_personal, provided=tuple(day.provided))
            for day in claim.days.all()
            if day.is_personal or day.provided
        ),
        explanation=claim.explanation,
    )


def expense_of(line: ClaimLine) -> Expense:
    return Expense(
        kind=line.kind,
        date=line.date,
        amount=line.amount,
        currency=line.currency,
        rate=line.rate,
        description=line.description,
        nights=line.nights,
        city=line.city.name if line.city else "",
        order=line.order_id,
        invoice=line.invoice_id,
        booking=line.booking_id,
    )
