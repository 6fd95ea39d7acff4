"""Words that policy, suppliers and planning share."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Kind(models.TextChoices):
    FLIGHT = "flight", _("Flight")
    TRAIN = "train", _("Train")
    HOTEL = "hotel", _("Hotel")


class Cabin(models.TextChoices):
    """From the lowest to the highest."""

    ECONOMY = "economy", _("Economy")
    PREMIUM_ECONOMY = "premium_economy", _("Premium economy")
    BUSINESS = "business", _("Business cabin")
    FIRST = "first", _("First cabin")


class TrainClass(models.TextChoices):
    """From the lowest to the highest."""

    SECOND = "second_class", _("Second class")
    FIRST = "first_class", _("First class")
    BUSINESS = "business_class", _("Business class")
