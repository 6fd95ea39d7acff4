from decimal import Decimal

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.bookings.models.items import Item
from apps.core.money import money_field
from apps.orders.models import Order


class Checkout(models.Model):
    """Prices and terms as one person was shown them. Chat, the page and REST all confirm one of these, once."""

    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        CONFIRMED = "confirmed", _("Confirmed")
        SENT_FOR_APPROVAL = "sent_for_approval", _("Sent for approval")

    order = models.ForeignKey(Order, models.CASCADE, related_name="checkouts")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    # The one that bought nothing, because a price or its terms had got worse.
    follows = models.OneToOneField("self", models.SET_NULL, null=True, related_name="successor")
    # Sentences on what differs from what the user chose.
    changes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.order.number} #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("checkout", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN and timezone.now() < self.expires_at

    @property
    def total(self) -> Decimal:
        return sum((item.amount + (item.change_fee or 0) for item in self.items.all()), Decimal("0.00"))

    @property
    def own_share(self) -> Decimal:
        return sum((item.own_share for item in self.items.all()), Decimal("0.00"))

    @property
    def needs_reason(self) -> bool:
        return any(item.needs_reason for item in self.items.all())

    @property
    def needs_approval(self) -> bool:
        return any(item.needs_approval for item in self.items.all())


class CheckoutItem(Item):
    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="items")
    traveller = models.ForeignKey(User, models.CASCADE, related_name="+")
    limit = models.CharField(max_length=300, blank=True)
    # What it costs beyond the standard. None if it is within the standard, or if that sum is not known.
    excess = money_field(null=True)
    needs_reason = models.BooleanField(default=False)
    needs_approval = models.BooleanField(default=False)
    # The fare in the highest class allowed on the same service, from which an own share is worked out.
    allowed_price = money_field(null=True)
    replaces = models.ForeignKey("Booking", models.CASCADE, null=True, related_name="+")
    # For cancelling the booking that it replaces. None where only the supplier can tell.
    change_fee = money_field(null=True)
    note = models.CharField(max_length=500, blank=True)

    class Meta:
        ordering = ["id"]
