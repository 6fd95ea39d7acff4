from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

from apps.places.selectors import city_find, unknown_city


class CityField(serializers.CharField):
    """Takes any name of a city, and gives a `City`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=100, **options)

    def run_validation(self, data: Any = empty) -> Any:
        text = super().run_validation(data)
        if city := city_find(text):
            return city
        raise serializers.ValidationError(unknown_city(text))
