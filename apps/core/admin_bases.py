"""The kinds of admin page: records that only services change, reports, and configuration that staff edit."""

from typing import Any

from django.db import models
from django.http import HttpRequest
from django.urls import URLPattern
from simple_history.admin import SimpleHistoryAdmin
from unfold.admin import ModelAdmin

from apps.core.audit import audit


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RecordAdmin(ReadOnly, ModelAdmin):
    pass


class ReportAdmin(RecordAdmin):
    """One page, its `changelist_view`. The rows behind it have no pages here."""

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if str(url.name).endswith("_changelist")]


class AuditedAdmin(ModelAdmin):
    def log_addition(self, request: Any, obj: models.Model, message: Any) -> Any:
        audit(f"{obj._meta.model_name}.added", obj, actor=request.user)
        return super().log_addition(request, obj, message)

    def log_change(self, request: Any, obj: models.Model, message: Any) -> Any:
        audit(f"{obj._meta.model_name}.changed", obj, actor=request.user, changes=message)
        return super().log_change(request, obj, message)

    def log_deletions(self, request: Any, queryset: Any) -> Any:
        for obj in queryset:
            audit(f"{obj._meta.model_name}.deleted", obj, actor=request.user, name=str(obj))
        return super().log_deletions(request, queryset)


class ConfigurationAdmin(SimpleHistoryAdmin, AuditedAdmin):
    """For a model with `history`: its earlier versions can be seen and restored."""

    def set_history_delta_changes(self, request: HttpRequest, historical_records: Any, **options: Any) -> None:
        super().set_history_delta_changes(request, historical_records, **options)
        for record in historical_records:  # The theme would print "None".
            record.history_change_reason = record.history_change_reason or ""
