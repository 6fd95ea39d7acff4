from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models.people import User


class TravelPreferences(models.Model):
    class Seat(models.TextChoices):
        WINDOW = "window", _("Window")
        AISLE = "aisle", _("Aisle")

    user = models.OneToOneField(User, models.CASCADE, related_name="preferences")
    seat = models.CharField(_("seat"), max_length=20, choices=Seat, blank=True)
    airlines = ArrayField(
        models.CharField(max_length=50), size=10, verbose_name=_("airlines"), default=list, blank=True
    )
    earliest_departure = models.TimeField(_("leave no earlier than"), null=True, blank=True)
    latest_departure = models.TimeField(_("leave no later than"), null=True, blank=True)
    hotel_brands = ArrayField(
        models.CharField(max_length=50), size=10, verbose_name=_("hotel brands"), default=list, blank=True
    )
    most_km_from_centre = models.PositiveSmallIntegerField(
        _("hotel within this many km of the centre"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
    )
    breakfast = models.BooleanField(_("breakfast included"), default=False)

    def __str__(self) -> str:
        return str(self.user)

    def clean(self) -> None:
        if self.earliest_departure and self.latest_departure and self.latest_departure < self.earliest_departure:
            raise ValidationError({"latest_departure": _("This is before the earliest time.")})
