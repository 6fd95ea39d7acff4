from typing import TYPE_CHECKING

from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords

from apps.accounts.models import EntityRule, User

if TYPE_CHECKING:
    from apps.orders.models.revisions import OrderRevision


class Order(models.Model):
    """A request to travel. What is requested is in its revisions."""

    class Status(models.TextChoices):
        DRAFT = "draft", _("Draft")
        SUBMITTED = "submitted", _("Awaiting approval")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")
        CANCELLED = "cancelled", _("Cancelled")
        COMPLETED = "completed", _("Completed")

    LIVE = (Status.DRAFT, Status.SUBMITTED, Status.APPROVED)
    CHANGEABLE = (*LIVE, Status.REJECTED)

    requester = models.ForeignKey(User, models.PROTECT, related_name="orders", verbose_name=_("requester"))
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.DRAFT)
    # The approved revision until its successor is approved; before any approval, the latest. It is empty only within
    # the transaction that creates the order.
    revision_in_force = models.OneToOneField("OrderRevision", models.PROTECT, null=True, related_name="+")
    # That successor, while it awaits approval.
    pending_revision = models.OneToOneField("OrderRevision", models.PROTECT, null=True, related_name="+")
    is_retroactive = models.BooleanField(_("filed after the trip"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        ordering = ["-id"]
        indexes = [models.Index(fields=["id"], condition=Q(status="approved"), name="orders_to_complete")]
        constraints = [
            models.CheckConstraint(
                condition=Q(pending_revision=None) | Q(status="approved"), name="only_approved_orders_await_a_change"
            )
        ]

    def __str__(self) -> str:
        return f"{self.number} {self.revision.route}"

    def get_absolute_url(self) -> str:
        return reverse("trip", args=[self.pk])

    @property
    def number(self) -> str:
        return f"T{self.pk:06}"

    @property
    def revision(self) -> "OrderRevision":
        assert self.revision_in_force is not None
        return self.revision_in_force

    @property
    def latest_revision(self) -> "OrderRevision":
        """What the next change starts from."""
        return self.pending_revision or self.revision

    @property
    def awaited_revision(self) -> "OrderRevision | None":
        return self.revision if self.status == self.Status.SUBMITTED else self.pending_revision


class OrderRule(EntityRule):
    tolerance_days = models.PositiveSmallIntegerField(
        _("tolerance in days"),
        default=0,
        validators=[MaxValueValidator(30)],
        help_text=_("An approved trip needs no new approval if only its dates move, each by at most this many days."),
    )
    history = HistoricalRecords()

    class Meta(EntityRule.Meta):
        verbose_name = _("rule for date changes")
        verbose_name_plural = _("rules for date changes")
