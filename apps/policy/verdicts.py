"""Whether something is within a standard. Planning and booking both ask here."""

from dataclasses import dataclass
from decimal import Decimal

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.money import format_money
from apps.places.vocabulary import Cabin, Kind, TrainClass
from apps.policy.models import Standard


class Compliance(models.TextChoices):
    WITHIN = "within", _("Within policy")
    BREACH = "breach", _("Over policy")
    NO_RULE = "no_rule", _("No standard applies")


@dataclass(frozen=True)
class Verdict:
    compliance: Compliance
    limit: str = ""


def verdict(standard: Standard | None, kind: Kind, *, travel_class: str = "", nightly: Decimal = Decimal(0)) -> Verdict:
    if standard is None:
        return Verdict(Compliance.NO_RULE)
    if kind == Kind.HOTEL:
        within = nightly <= standard.hotel_cap
        limit = _("up to %(cap)s a night") % {"cap": format_money(standard.hotel_cap)}
    else:
        highest = Cabin(standard.flight_cabin) if kind == Kind.FLIGHT else TrainClass(standard.train_class)
        ladder = type(highest).values
        within = travel_class in ladder[: ladder.index(highest) + 1]
        limit = _("up to %(travel_class)s") % {"travel_class": highest.label}
    return Verdict(Compliance.WITHIN if within else Compliance.BREACH, limit)


def describe_standard(standard: Standard | None) -> str:
    if standard is None:
        return str(Compliance.NO_RULE.label)
    return _("Hotel up to %(cap)s a night; flights up to %(cabin)s; trains up to %(train_class)s") % {
        "cap": format_money(standard.hotel_cap),
        "cabin": standard.get_flight_cabin_display(),
        "train_class": standard.get_train_class_display(),
    }
