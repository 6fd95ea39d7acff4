from django.db.models import Exists, OuterRef, QuerySet

from apps.accounts.models import User
from apps.accounts.roles import Role
from apps.approvals.models import Approval, Assignment, Outcome, Step


def approvals_assigned_to(user: User) -> QuerySet[Approval]:
    """Those that are, or once were, this person's to decide."""
    return Approval.objects.filter(id__in=Assignment.objects.filter(approver=user).values("step__approval"))


def open_assignments() -> QuerySet[Assignment]:
    """The decisions that can be made now: those in each approval's current step."""
    earlier = Step.objects.filter(
        approval=OuterRef("step__approval"), position__lt=OuterRef("step__position"), status=Outcome.PENDING
    )
    return Assignment.objects.filter(~Exists(earlier), status=Outcome.PENDING)


def assignments_for(kind: str, subject_id: int) -> QuerySet[Assignment]:
    of_subject = Assignment.objects.filter(step__approval__subject_kind=kind, step__approval__subject_id=subject_id)
    return of_subject.select_related("approver")


def approvers_for(person: User) -> list[User]:
    """The nearest manager above who still works here; failing that, the other administrators."""
    seen = {person.pk}
    manager = person.manager
    while manager and manager.pk not in seen:
        if manager.is_active:
            return [manager]
        seen.add(manager.pk)
        manager = manager.manager
    return list(User.objects.filter(roles__contains=[Role.ADMINISTRATOR], is_active=True).exclude(pk=person.pk))
