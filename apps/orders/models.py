from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import CostCentre, Department, Grade, LegalEntity, User
from apps.places.models import City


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

    requester = models.ForeignKey(User, models.PROTECT, related_name="orders", verbose_name=_("requester"))
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.DRAFT)
    # The approved revision until its successor is approved; before any approval, the latest. It is empty only within
    # the transaction that creates the order.
    revision_in_force = models.OneToOneField("OrderRevision", models.PROTECT, null=True, related_name="+")
    is_retroactive = models.BooleanField(_("filed after the trip"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("order")
        verbose_name_plural = _("orders")
        ordering = ["-id"]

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


class OrderRevision(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="revisions")
    number = models.PositiveSmallIntegerField()
    purpose = models.CharField(_("purpose"), max_length=200)
    start_date = models.DateField(_("start date"))
    end_date = models.DateField(_("return date"))
    cost_centre = models.ForeignKey(CostCentre, models.PROTECT, null=True, verbose_name=_("cost centre"))
    project = models.CharField(_("project"), max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["order", "number"], name="one_revision_per_number"),
            models.CheckConstraint(condition=Q(end_date__gte=F("start_date")), name="trip_ends_after_start"),
        ]

    def __str__(self) -> str:
        return f"{self.order.number}/{self.number}"

    @property
    def origin(self) -> City:
        return self.legs.all()[0].origin

    @property
    def destination(self) -> City:
        return self.legs.all()[0].destination

    @property
    def route(self) -> str:
        return f"{self.origin} → {self.destination}"


class Leg(models.Model):
    revision = models.ForeignKey(OrderRevision, models.CASCADE, related_name="legs")
    position = models.PositiveSmallIntegerField()
    origin = models.ForeignKey(City, models.PROTECT, related_name="+")
    destination = models.ForeignKey(City, models.PROTECT, related_name="+")
    date = models.DateField()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["revision", "position"], name="one_leg_per_position"),
            models.CheckConstraint(condition=~Q(origin=F("destination")), name="leg_goes_somewhere"),
        ]

    def __str__(self) -> str:
        return f"{self.origin} → {self.destination} {self.date}"


class Traveller(models.Model):
    """Someone who goes, with their place in the company as it was when the trip was requested."""

    revision = models.ForeignKey(OrderRevision, models.CASCADE, related_name="travellers")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    entity = models.ForeignKey(LegalEntity, models.PROTECT, null=True, related_name="+")
    department = models.ForeignKey(Department, models.PROTECT, null=True, related_name="+")
    grade = models.ForeignKey(Grade, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["revision", "user"], name="traveller_listed_once")]

    def __str__(self) -> str:
        return str(self.user)
