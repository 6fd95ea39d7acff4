from django.contrib import admin

from apps.core.admin_bases import RecordAdmin
from apps.core.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(RecordAdmin):
    list_display = ["at", "actor", "action", "subject_type", "subject_id"]
    list_select_related = ["actor"]
    search_fields = ["action", "=subject_id", "actor__username", "actor__name"]
