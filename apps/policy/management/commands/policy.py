import json
from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from apps.accounts.models import Grade
from apps.places.selectors import city_find
from apps.policy.selectors import standard_for


class Command(BaseCommand):
    help = "Print the standard in force for a grade and a city, as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--grade", required=True)
        parser.add_argument("--city", required=True)
        parser.add_argument("--date", type=date.fromisoformat, help="A standard holds on every date.")

    def handle(self, *args: Any, **options: Any) -> None:
        grade = Grade.objects.filter(code__iexact=options["grade"].strip()).first()
        if grade is None:
            raise CommandError(f"There is no grade {options['grade']!r}.")
        city = city_find(options["city"])
        if city is None:
            raise CommandError(f"There is no city {options['city']!r}.")
        standard = standard_for(grade, city)
        if standard is None:
            raise CommandError(f"No standard covers grade {grade.code} in {city.name}.")
        figures = {name: str(getattr(standard, name)) for name in ("hotel_cap", "flight_cabin", "train_class")}
        self.stdout.write(json.dumps({"grade": grade.code, "city": city.name, **figures}, ensure_ascii=False))
