"""What a person fills in to ask for a trip, and the rules that it must meet."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from rest_framework import serializers

from apps.core.errors import InvalidInput
from apps.places.fields import CityField
from apps.places.models import City

LONGEST_TRIP_DAYS = 180
FURTHEST_START_DAYS = 730
LONGEST_PURPOSE = 200


@dataclass(frozen=True)
class TripRequest:
    origin: City
    destination: City
    start_date: date
    end_date: date
    purpose: str


def trip_problems(trip: dict[str, Any]) -> dict[str, StrOrPromise]:
    """By field. Fields that are missing are passed over, so a half-filled form can be told what is wrong so far."""
    origin, start, end = trip.get("origin"), trip.get("start_date"), trip.get("end_date")
    today = timezone.localdate()
    problems: dict[str, StrOrPromise] = {}
    if origin and origin == trip.get("destination"):
        problems["destination"] = _("The destination must differ from the city you leave from.")
    if start and start < min(today, timezone.localdate(timezone=origin.zone) if origin else today):
        problems["start_date"] = _("This date is in the past.")
    elif start and start > today + timedelta(FURTHEST_START_DAYS):
        problems["start_date"] = _("A trip can start at most %(days)d days from now.") % {"days": FURTHEST_START_DAYS}
    if start and end and end < start:
        problems["end_date"] = _("The return cannot be before the start.")
    elif start and end and (end - start).days >= LONGEST_TRIP_DAYS:
        problems["end_date"] = _("A trip can last at most %(days)d days. Check the return date.") % {
            "days": LONGEST_TRIP_DAYS
        }
    return problems


def require_sound_trip(trip: dict[str, Any]) -> None:
    if problems := trip_problems(trip):
        raise InvalidInput(problems)


def _asking(prompt: StrOrPromise) -> dict[str, Any]:
    return {"error_messages": dict.fromkeys(["required", "null", "blank"], prompt)}


class DayField(serializers.DateField):
    default_error_messages = {"invalid": _("Enter a date, as in 2030-03-15.")}


class TripRequestSerializer(serializers.Serializer[Any]):
    origin = CityField(**_asking(_("Enter the city you leave from.")))
    destination = CityField(**_asking(_("Enter the city you are going to.")))
    start_date = DayField(**_asking(_("Enter the day you leave.")))
    end_date = DayField(**_asking(_("Enter the day you return.")))
    purpose = serializers.CharField(max_length=LONGEST_PURPOSE, **_asking(_("Say what the trip is for.")))


def read_trip_request(values: object) -> TripRequest:
    """Read the values as typed, or refuse with everything that is wrong with them at once."""
    if not isinstance(values, Mapping):
        raise InvalidInput({"non_field_errors": _("Send an object with the trip's fields.")})
    trip: dict[str, Any] = {}
    problems: dict[str, StrOrPromise] = {}
    for name, field in TripRequestSerializer().fields.items():
        try:
            trip[name] = field.run_validation(None if values.get(name) == "" else values.get(name))
        except serializers.ValidationError as error:
            problems[name] = str(next(iter(error.detail)))
    if problems := trip_problems(trip) | problems:
        raise InvalidInput(problems)
    return TripRequest(**trip)
