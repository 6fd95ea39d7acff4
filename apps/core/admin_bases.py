"""The kinds of admin page: records that only services change, reports, and configuration that staff edit."""

from typing import Any

from django.db import models
from django.http import HttpRequest
from django.urls import URLPattern
from simple_history.admin import SimpleHistoryAdmin
from unfold.admin import ModelAdmin

from apps.core.audit import audit
from apps.core.redaction import mask_personal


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
        return _mask_log_entry(super().log_addition(request, obj, message))

    def log_change(self, request: Any, obj: models.Model, message: Any) -> Any:
        # Django's message names the inline rows that changed, in the words that were typed into them.
        parts = message if isinstance(message, list) else []
        changes = [part for part in parts if not any("object" in facts for facts in part.values())]
        text = {"changes": message} if changes != message else None
        audit(f"{obj._meta.model_name}.changed", obj, actor=request.user, changes=changes, text=text)
        return _mask_log_entry(super().log_change(request, obj, message))

    def log_deletions(self, request: Any, queryset: Any) -> Any:
        for obj in queryset:
            audit(f"{obj._meta.model_name}.deleted", obj, actor=request.user, text={"name": str(obj)})
        return [_mask_log_entry(entry) for entry in super().log_deletions(request, queryset)]


def _mask_log_entry(entry: Any) -> Any:
    """Django's own log, behind each record's History button, copies the record's name."""
    masked = mask_personal(entry.object_repr), mask_personal(entry.change_message)
    if masked != (entry.object_repr, entry.change_message):
        entry.object_repr, entry.change_message = masked
        entry.save()
    return entry


class ConfigurationAdmin(SimpleHistoryAdmin, AuditedAdmin):
    """For a model with `history`: its earlier versions can be seen and restored."""

    def set_history_delta_changes(self, request: HttpRequest, historical_records: Any, **options: Any) -> None:
        super().set_history_delta_changes(request, historical_records, **options)
        for record in historical_records:  # The theme would print "None".
            record.history_change_reason = record.history_change_reason or ""
