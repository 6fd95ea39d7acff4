from decimal import Decimal

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords

from apps.accounts.models import Grade
from apps.core.money import money_field
from apps.places.models import City, Province
from apps.places.vocabulary import Cabin, TrainClass


class Standard(models.Model):
    """What one grade may spend in one place: a city, the rest of a province, or everywhere else."""

    grade = models.ForeignKey(Grade, models.PROTECT, verbose_name=_("grade"))
    city = models.ForeignKey(City, models.PROTECT, null=True, blank=True, verbose_name=_("city"))
    province = models.ForeignKey(
        Province,
        models.PROTECT,
        null=True,
        blank=True,
        verbose_name=_("province"),
        help_text=_("Covers its cities that have no standard of their own. Leave both empty for everywhere else."),
    )
    hotel_cap = money_field(_("hotel cap a night"), validators=[MinValueValidator(Decimal(0))])
    flight_cabin = models.CharField(_("highest cabin"), max_length=20, choices=Cabin, default=Cabin.ECONOMY)
    train_class = models.CharField(
        _("highest train class"), max_length=20, choices=TrainClass, default=TrainClass.SECOND
    )
    history = HistoricalRecords()

    class Meta:
        verbose_name = _("standard")
        verbose_name_plural = _("standards")
        constraints = [
            models.UniqueConstraint(
                fields=["grade", "city", "province"],
                nulls_distinct=False,
                name="one_standard_per_grade_and_place",
                violation_error_message=_("This grade already has a standard for this place."),
            ),
            models.CheckConstraint(
                condition=Q(city__isnull=True) | Q(province__isnull=True),
                name="standard_has_one_place",
                violation_error_message=_("Choose a city or a province, not both."),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.grade} · {self.place}"

    @property
    def place(self) -> str:
        return str(self.city or self.province or _("Everywhere else"))
