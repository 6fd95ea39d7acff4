from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User


class Outcome(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Approval(models.Model):
    """A request for agreement to one subject, such as a revision of an order."""

    subject_kind = models.CharField(max_length=50)
    subject_id = models.BigIntegerField()
    title = models.CharField(_("request"), max_length=300)
    requester = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name=_("requester"))
    status = models.CharField(_("status"), max_length=20, choices=Outcome, default=Outcome.PENDING)
    created_at = models.DateTimeField(_("submitted"), auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("approval")
        verbose_name_plural = _("approvals")
        indexes = [models.Index(fields=["subject_kind", "subject_id"], name="approval_by_subject")]
        constraints = [
            models.UniqueConstraint(
                fields=["subject_kind", "subject_id"], condition=Q(status="pending"), name="one_pending_approval"
            )
        ]

    def __str__(self) -> str:
        return self.title


class Step(models.Model):
    """Steps are taken in order. The current one is the first that is pending."""

    class Needs(models.TextChoices):
        ANY = "any", _("Any one approver")
        ALL = "all", _("Every approver")

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="steps")
    position = models.PositiveSmallIntegerField()
    needs = models.CharField(max_length=10, choices=Needs, default=Needs.ANY)
    status = models.CharField(max_length=20, choices=Outcome, default=Outcome.PENDING)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["approval", "position"], name="one_step_per_position")]

    def __str__(self) -> str:
        return f"{self.approval} ({self.position})"


class Assignment(models.Model):
    """One approver's part in a step."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="assignments")
    approver = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.CharField(max_length=20, choices=Outcome, default=Outcome.PENDING)
    reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["step", "approver"], name="one_assignment_per_approver")]

    def __str__(self) -> str:
        return f"{self.approver}: {self.get_status_display()}"
