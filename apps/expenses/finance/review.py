"""Finance's review of an approved claim."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core.errors import InvalidInput, WrongState
from apps.core.money import format_money
from apps.core.text import storable
from apps.expenses.arithmetic import ZERO, share, total
from apps.expenses.checks.since import findings_since
from apps.expenses.finance.advances import advances_offset
from apps.expenses.finance.staff import require_finance
from apps.expenses.findings import Finding
from apps.expenses.locks import claim_lock
from apps.expenses.models import Claim, ClaimLine
from apps.expenses.progress import claim_move
from apps.expenses.selectors import claim_get

LONGEST_REASON, LONGEST_CUT_REASON = 1000, 200


@dataclass(frozen=True)
class Cut:
    sanctioned: Decimal
    reason: str


@transaction.atomic
def claim_sanction(*, claim_id: int, user: User, cuts: Mapping[int, Cut], version: int | None = None) -> Claim:
    """`cuts` are by the line's position. Every other line is sanctioned in full."""
    claim = _under_review(claim_id, user, version)
    if claim.status != Claim.Status.APPROVED:
        raise _not_waiting(claim)
    lines = list(claim.lines.all())
    if unknown := set(cuts) - {line.position for line in lines}:
        raise InvalidInput({"lines": _("The claim has no line %(position)d.") % {"position": min(unknown)}})
    since = findings_since([claim])
    for line in lines:
        _sanction(line, cuts.get(line.position) or Cut(line.claimed, ""), since.get(line))
    ClaimLine.objects.bulk_update(lines, ["sanctioned", "cut_reason", "tax"])
    claim.sanctioned = sanctioned = total(line.sanctioned or ZERO for line in lines)
    if not sanctioned:
        raise InvalidInput({"lines": _("Nothing is left of the claim. Reject it instead.")})
    claim.offset, claim.reviewer = advances_offset(claim, sanctioned), user
    claim_move(claim, Claim.Status.SANCTIONED, actor=user, by_finance=True)
    return claim


@transaction.atomic
def claim_send_back(*, claim_id: int, user: User, reason: str, for_good: bool, version: int | None = None) -> Claim:
    """Return it for changes, or reject it. A sanction can be undone this way until the claim is in a batch."""
    claim = _under_review(claim_id, user, version)
    if not can_send_back(claim):
        raise _not_waiting(claim)
    reason = storable(reason).strip()
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InvalidInput({"reason": _("Give a reason of at most %(limit)d characters.") % {"limit": LONGEST_REASON}})
    status = Claim.Status.REJECTED if for_good else Claim.Status.RETURNED
    claim_move(claim, status, actor=user, reason=reason, by_finance=True)
    return claim


def can_send_back(claim: Claim) -> bool:
    return claim.status in {Claim.Status.APPROVED, Claim.Status.SANCTIONED} and claim.batch_id is None


def _sanction(line: ClaimLine, cut: Cut, since: Finding | None) -> None:
    reason, about = storable(cut.reason).strip(), {"position": line.position, "limit": format_money(line.claimed)}
    if not ZERO <= cut.sanctioned <= line.claimed:
        raise InvalidInput({"lines": _("Line %(position)d: sanction between nothing and %(limit)s.") % about})
    is_cut = cut.sanctioned < line.claimed
    if since and not is_cut:
        raise WrongState(
            _("%(line)s: %(finding)s Cut this line, or return the claim.") % {"line": line, "finding": since}
        )
    if is_cut and not 0 < len(reason) <= LONGEST_CUT_REASON:
        raise InvalidInput({"lines": _("Line %(position)d: say in a few words why it is cut.") % about})
    line.sanctioned, line.cut_reason = cut.sanctioned, reason if is_cut else ""
    line.tax = share(line.tax, of=line.claimed, part=cut.sanctioned)


def _under_review(claim_id: int, user: User, version: int | None) -> Claim:
    require_finance(user, for_payee_id=claim_get(user, claim_id).payee_id)
    claim = claim_lock(claim_id)
    if version not in {None, claim.version}:
        raise WrongState(_("The claim has changed since you opened this page. Check it again."))
    return claim


def _not_waiting(claim: Claim) -> WrongState:
    return WrongState(_("This claim is not waiting for finance: %(status)s.") % {"status": claim.get_status_display()})
