from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core.money import money_field
from apps.orders.models import Order
from apps.planning.models import HoldsOffer

# These hold no ticket or room, and leave the leg free to be booked again.
RELEASED = ("failed", "cancelled")


class Booking(HoldsOffer):
    class Status(models.TextChoices):
        # Confirmed by the traveller. The supplier has not been asked.
        QUEUED = "queued", _("Waiting to be booked")
        # Stored before the supplier is called, so that a crash cannot hide a purchase.
        PLACING = "placing", _("Being booked")
        CONFIRMED = "confirmed", _("Booked")
        FAILED = "failed", _("Not booked")
        UNKNOWN = "unknown", _("Outcome unknown")
        CANCELLED = "cancelled", _("Cancelled")

    order = models.ForeignKey(Order, models.PROTECT, related_name="bookings", verbose_name=_("order"))
    traveller = models.ForeignKey(User, models.PROTECT, related_name="bookings", verbose_name=_("traveller"))
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.QUEUED)
    supplier_reference = models.CharField(_("supplier's reference"), max_length=100, blank=True)
    problem = models.TextField(_("problem"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = _("booking")
        verbose_name_plural = _("bookings")
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["traveller", "leg"], condition=~Q(status__in=RELEASED) & kinds, name=f"one_live_{name}_per_leg"
            )
            for name, kinds in (("stay", Q(kind="hotel")), ("ticket", ~Q(kind="hotel")))
        ]


class MoneyEntry(models.Model):
    """What a booking has cost is the sum of its entries. A refund is negative."""

    class Kind(models.TextChoices):
        CHARGE = "charge", _("Charge")
        CHANGE_FEE = "change_fee", _("Change fee")
        REFUND = "refund", _("Refund")

    class Payer(models.TextChoices):
        COMPANY = "company", _("Company")
        TRAVELLER = "traveller", _("Traveller")

    booking = models.ForeignKey(Booking, models.PROTECT, related_name="money")
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    payer = models.CharField(_("payer"), max_length=20, choices=Payer)
    amount = money_field(_("amount"))
    created_at = models.DateTimeField(_("time"), auto_now_add=True)

    class Meta:
        verbose_name = _("money entry")
        verbose_name_plural = _("money entries")
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(kind="refund", amount__lte=0) | ~Q(kind="refund") & Q(amount__gte=0),
                name="only_refunds_are_negative",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.amount}"
