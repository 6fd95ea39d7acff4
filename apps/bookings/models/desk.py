from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.bookings.models.bookings import Booking


class DeskTask(models.Model):
    """What a booking waits for a person to do. It closes when the booking moves on, whoever moves it."""

    class Job(models.TextChoices):
        BUY = "buy", _("Buy it")
        FIND_OUT = "find_out", _("Find out whether it was bought")
        PAY = "pay", _("Pay for it")
        CHECK_PAYMENT = "check_payment", _("Check that it was paid for and issued")
        CANCEL = "cancel", _("Cancel it with the supplier")
        REFUND = "refund", _("Record the refund")

    booking = models.ForeignKey(Booking, models.PROTECT, related_name="desk_tasks", verbose_name=_("booking"))
    job = models.CharField(_("task"), max_length=20, choices=Job)
    # So that two of the staff never buy the same ticket.
    taken_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name=_("taken by"))
    # When the desk was told that the purchase is no longer wanted. It is told once.
    stop_requested_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    closed_at = models.DateTimeField(_("closed"), null=True)

    class Meta:
        verbose_name = _("desk task")
        verbose_name_plural = _("travel desk")
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["booking"], condition=Q(closed_at=None), name="one_open_task_per_booking")
        ]

    def __str__(self) -> str:
        return f"{self.get_job_display()}: {self.booking}"
