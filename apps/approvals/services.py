from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.accounts.roles import Role
from apps.accounts.services import role_grant
from apps.approvals.models import Approval, Assignment, Outcome, Step
from apps.approvals.selectors import approvals_assigned_to, approvers_for, open_assignments
from apps.approvals.subjects import subject_for
from apps.core.audit import audit
from apps.core.errors import InvalidInput, NotFound, WrongState

LONGEST_REASON = 500


@transaction.atomic
def approval_open(*, kind: str, subject_id: int, title: str, requester: User) -> Approval:
    approvers = approvers_for(requester)
    if not approvers:
        raise WrongState(_("Nobody can approve this yet. Ask an administrator to set your manager."))
    approval = Approval.objects.create(subject_kind=kind, subject_id=subject_id, title=title[:300], requester=requester)
    _assign(Step.objects.create(approval=approval, position=1), approvers)
    return approval


@transaction.atomic
def approval_decide(*, approval_id: int, approver: User, approve: bool, reason: str = "") -> None:
    found = approvals_assigned_to(approver).filter(id=approval_id).first()
    if found is None:
        raise NotFound
    subject = subject_for(found.subject_kind)
    subject.lock(found.subject_id)
    approval = Approval.objects.select_for_update().get(id=approval_id)
    if approval.status != Outcome.PENDING:
        raise WrongState(
            _("This request is no longer pending: %(status)s.") % {"status": approval.get_status_display()}
        )
    assignment = open_assignments().filter(step__approval=approval, approver=approver).first()
    if assignment is None:
        raise WrongState(_("This request is not waiting for your decision."))
    reason = _checked_reason(reason, required=not approve)

    outcome = Outcome.APPROVED if approve else Outcome.REJECTED
    assignment.status, assignment.reason, assignment.decided_at = outcome, reason, timezone.now()
    assignment.save(update_fields=["status", "reason", "decided_at"])
    audit(f"approval.{outcome}", approval, actor=approver, reason=reason)

    step = assignment.step
    if approve and step.needs == Step.Needs.ALL and step.assignments.filter(status=Outcome.PENDING).exists():
        return
    step.status = outcome
    step.save(update_fields=["status"])
    step.assignments.filter(status=Outcome.PENDING).update(status=Outcome.WITHDRAWN)
    if not approve or not approval.steps.filter(status=Outcome.PENDING).exists():
        _close(approval, outcome)
        subject.decided(approval.subject_id, approved=approve, approver=approver, reason=reason)


@transaction.atomic
def approval_withdraw(*, kind: str, subject_id: int) -> None:
    """Take back whatever is pending. The caller holds the subject's lock."""
    pending = Approval.objects.filter(subject_kind=kind, subject_id=subject_id, status=Outcome.PENDING)
    for approval in pending.select_for_update():
        _close(approval, Outcome.WITHDRAWN)


def approvals_pass_on_stranded() -> None:
    """What was waiting for someone who has left goes to whoever would get it now."""
    for stranded in open_assignments().filter(approver__is_active=False).select_related("step__approval__requester"):
        approval = stranded.step.approval
        with transaction.atomic():
            subject_for(approval.subject_kind).lock(approval.subject_id)
            still_waiting = open_assignments().filter(id=stranded.pk)
            if (successors := approvers_for(approval.requester)) and still_waiting.update(status=Outcome.WITHDRAWN):
                _assign(stranded.step, successors)
                audit("approval.passed_on", approval, actor=None, to=[each.username for each in successors])


def _assign(step: Step, approvers: list[User]) -> None:
    for approver in approvers:
        Assignment.objects.update_or_create(step=step, approver=approver, defaults={"status": Outcome.PENDING})
        if not approver.has_perm("approvals.view_approval"):
            role_grant(user_id=approver.pk, role=Role.APPROVER)


def _checked_reason(reason: str, *, required: bool) -> str:
    reason = reason.strip()
    if required and not reason:
        raise InvalidInput({"reason": _("Say why, so that the requester knows what to change.")})
    if len(reason) > LONGEST_REASON or "\0" in reason:
        raise InvalidInput(
            {"reason": _("A reason is plain text of at most %(limit)d characters.") % {"limit": LONGEST_REASON}}
        )
    return reason


def _close(approval: Approval, outcome: Outcome) -> None:
    approval.status, approval.closed_at = outcome, timezone.now()
    approval.save(update_fields=["status", "closed_at"])
    approval.steps.filter(status=Outcome.PENDING).update(status=Outcome.WITHDRAWN)
    Assignment.objects.filter(step__approval=approval, status=Outcome.PENDING).update(status=Outcome.WITHDRAWN)
