from django.contrib import admin

from apps.core.admin_bases import ConfigurationAdmin
from apps.places.models import City


@admin.register(City)
class CityAdmin(ConfigurationAdmin):
    list_display = ["name", "name_en", "province", "country", "time_zone"]
    list_select_related = ["province"]
    list_filter = ["size", "province"]
    search_fields = ["name", "name_en", "aliases"]
