from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Department, User
from apps.approvals.models.flows import StepRule
from apps.approvals.subjects import SUBJECTS, Subject
from apps.core.money import money_field


class Outcome(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    RETURNED = "returned", _("Returned for changes")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class Approval(models.Model):
    """A request for agreement to one subject, such as a revision of an order. It keeps the case as it was sent."""

    class Flag(models.TextChoices):
        IS_CHANGE = "is_change", _("Change to an approved request")
        BREACHES_POLICY = "breaches_policy", _("Over policy")
        HAS_CONFLICT = "has_conflict", _("Conflict")
        IS_RETROACTIVE = "is_retroactive", _("Filed late")
        IS_ABROAD = "is_abroad", _("Abroad")
        HAS_UNKNOWN_COST = "has_unknown_cost", _("Cost not fully known")

    class LaterFlag(models.TextChoices):
        BOOKED_OVER_POLICY = "booked_over_policy", _("Since booked over policy")

    subject_kind = models.CharField(max_length=50)
    subject_id = models.BigIntegerField()
    title = models.CharField(_("request"), max_length=300)
    title_en = models.CharField(max_length=300)
    url = models.CharField(max_length=200, blank=True)
    requester = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name=_("requester"))
    # The ids of those who have no say in it, the requester first.
    parties = ArrayField(models.BigIntegerField(), default=list)
    department = models.ForeignKey(Department, models.PROTECT, null=True, related_name="+")
    amount = money_field(null=True)
    flags = ArrayField(models.CharField(max_length=20, choices=Flag), default=list)
    # What has come about since the decision, which leaves `flags` as they were.
    later_flags = ArrayField(models.CharField(max_length=20, choices=LaterFlag), default=list)
    flow_name = models.CharField(max_length=100, blank=True)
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
        return self.title_en if get_language() == "en" else self.title

    @property
    def subject(self) -> Subject:
        return SUBJECTS[self.subject_kind]

    @property
    def inbox_url(self) -> str:
        return reverse("admin:approvals_approval_change", args=[self.pk])

    @property
    def shown_flags(self) -> list[Flag | LaterFlag]:
        return [*map(self.Flag, self.flags), *map(self.LaterFlag, self.later_flags)]

    @property
    def current_step(self) -> "Step | None":
        return self.steps.filter(status=Outcome.PENDING).first()


class Step(StepRule):
    """A copy of a flow's step, which later edits leave alone. Its approvers are found when its turn comes."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="steps")
    status = models.CharField(max_length=20, choices=Outcome, default=Outcome.PENDING)
    # How many seats it had when its turn came, with those for which nobody was found.
    seat_count = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["approval", "position"], name="one_step_per_position")]

    def __str__(self) -> str:
        return f"{self.approval} ({self.position})"


class Assignment(models.Model):
    """One person's part in a step. Those who share a seat, like an approver and a delegate, have one voice."""

    class Cause(models.TextChoices):
        FLOW = "flow"
        ESCALATED = "escalated"
        HANDED_OVER = "handed_over"
        DELEGATED = "delegated"
        # They approved at an earlier step, and the company has nobody else for this one.
        ASKED_AGAIN = "asked_again"

    step = models.ForeignKey(Step, models.CASCADE, related_name="assignments")
    seat = models.PositiveSmallIntegerField(default=1)
    approver = models.ForeignKey(User, models.PROTECT, related_name="+")
    cause = models.CharField(max_length=20, choices=Cause, default=Cause.FLOW)
    # Who was passed over, handed it over, or is away.
    in_place_of = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # What was said on handing it over.
    note = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=Outcome, default=Outcome.PENDING)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When they were last told of it.
    told_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["approver"], condition=Q(status="pending"), name="assignments_waiting")]
        constraints = [
            models.UniqueConstraint(
                fields=["step", "seat", "approver"], condition=Q(status="pending"), name="asked_once_for_a_seat"
            )
        ]

    def __str__(self) -> str:
        return f"{self.approver}: {self.get_status_display()}"


class Sheet(models.Model):
    """A request as it read when it was sent, or when one person decided it. It is never changed."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="sheets")
    # Nobody, for the sheet as it was sent.
    approver = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # By language: a list of parts, each with its heading and lines.
    parts = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.approval)


class Alert(models.Model):
    """Someone was told of something about a request. They are told of it once, and may then read the request."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="alerts")
    # What it was about, as in "booking:12".
    key = models.CharField(max_length=50)
    recipient = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "recipient"], name="alerted_once")]

    def __str__(self) -> str:
        return f"{self.recipient}: {self.key}"
