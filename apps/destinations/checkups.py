from collections.abc import Iterator

from django.conf import settings
from django.utils import timezone

from apps.core.doctor import Finding, checkup
from apps.destinations.visas import NoVisaAnswer, visa_rule
from apps.destinations.weather import forecast
from apps.places.models import City


@checkup("Weather and visas")
def services_answer() -> Iterator[Finding]:
    if not settings.GOGO_WEATHER_URL:
        yield Finding("weather", "note", "Off. Set GOGO_WEATHER_URL for forecasts.")
    elif city := City.objects.first():
        today = timezone.localdate(timezone=city.zone)
        works = forecast(city, today, today).days
        advice = "" if works else "Check GOGO_WEATHER_URL and GOGO_WEATHER_API_KEY."
        yield Finding("weather", "ok" if works else "FAILED", advice)
    if not settings.GOGO_VISA_URL:
        yield Finding("visas", "note", "Off. Set GOGO_VISA_URL to look them up.")
        return
    try:
        visa_rule("CN", "JP")
    except NoVisaAnswer:
        yield Finding("visas", "FAILED", "Check GOGO_VISA_URL and GOGO_VISA_API_KEY.")
    else:
        yield Finding("visas", "ok")
