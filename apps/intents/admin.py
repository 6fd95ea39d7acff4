from django.contrib import admin

from apps.core.admin_bases import ConfigurationAdmin
from apps.intents.models import Example, IntentRule


@admin.register(IntentRule)
class IntentRuleAdmin(ConfigurationAdmin):
    list_display = ["name", "position", "intent", "is_active"]
    list_filter = ["intent", "is_active"]
    search_fields = ["name", "pattern"]


@admin.register(Example)
class ExampleAdmin(ConfigurationAdmin):
    list_display = ["text", "intent"]
    list_filter = ["intent"]
    search_fields = ["text"]
