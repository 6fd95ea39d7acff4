from dataclasses import fields

from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from simple_history.models import HistoricalRecords

from apps.accounts.models import EntityRule
from apps.planning.engine.problem import Weights


def _figure(label: StrOrPromise, default: int, most: int = 100) -> "models.PositiveSmallIntegerField[int, int]":
    return models.PositiveSmallIntegerField(label, default=default, validators=[MaxValueValidator(most)])


class ScoringRule(EntityRule):
    """What counts in a plan's score."""

    price = _figure(_("weight of price"), Weights.price)
    time = _figure(_("weight of door-to-door time"), Weights.time)
    preference = _figure(_("weight of preference"), Weights.preference)
    red_eye = _figure(_("points lost for travel at night"), Weights.red_eye)
    tight = _figure(_("points lost for tight timing"), Weights.tight)
    breach = _figure(_("points lost for an item over policy"), Weights.breach)
    buffer_minutes = _figure(_("minutes to spare at a commitment"), Weights.buffer_minutes, 720)
    least_minutes_there = _figure(_("least minutes in a city"), Weights.least_minutes_there, 720)
    history = HistoricalRecords()

    class Meta:
        verbose_name = _("plan scoring")
        verbose_name_plural = _("plan scoring")
        constraints = [
            *EntityRule.Meta.constraints,
            models.CheckConstraint(
                condition=~Q(price=0, time=0, preference=0),
                name="something_has_weight",
                violation_error_message=_("At least one of the three weights must be above zero."),
            ),
        ]

    @classmethod
    def weights_for(cls, entity_id: int | None) -> Weights:
        rule = cls.in_force(entity_id)
        return Weights(**{field.name: getattr(rule, field.name) for field in fields(Weights)})
