"""The audit log, for administrators."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.contrib.filters.admin import DropdownFilter, RangeDateFilter, TextFilter
from unfold.contrib.filters.forms import RangeDateForm

from apps.core.admin_bases import RecordAdmin
from apps.core.menu import MenuEntry, Section
from apps.core.models import AuditEntry
from apps.core.text import shortened

Entries = QuerySet[AuditEntry]


class DaysForm(RangeDateForm):
    """The theme's "From" and "To" are, in our catalogue, the ends of a journey."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        for field, label in zip(self.fields.values(), (_("First day"), _("Last day")), strict=True):
            field.widget.attrs |= {"placeholder": label, "aria-label": label}


class DaysFilter(RangeDateFilter):
    """The theme's own stops at the midnight that begins the last day."""

    form_class = DaysForm

    def queryset(self, request: HttpRequest, entries: Entries) -> Entries:
        for end, lookup, moment in (("from", "at__gte", time.min), ("to", "at__lte", time.max)):
            if day := self.used_parameters.get(f"at_{end}"):
                try:
                    limit = datetime.combine(date.fromisoformat(day.replace("/", "-")), moment)
                except ValueError as error:
                    raise IncorrectLookupParameters(error) from error
                entries = entries.filter(**{lookup: timezone.make_aware(limit)})
        return entries


class ActorFilter(TextFilter):
    title = _("who")
    parameter_name = "who"

    def queryset(self, request: HttpRequest, entries: Entries) -> Entries:
        if not (name := (self.value() or "").strip()):
            return entries
        return entries.filter(Q(actor__username=name) | Q(actor__name=name) | Q(actor__employee_number=name))


class ActionFilter(TextFilter):
    title = _("action")
    parameter_name = "did"

    def queryset(self, request: HttpRequest, entries: Entries) -> Entries:
        return entries.filter(action__icontains=self.value().strip()) if self.value() else entries


class KindFilter(DropdownFilter):
    """Its choices come from the models. Taking them from the log would read all of it for each page."""

    title = _("kind of record")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, page: Any) -> list[tuple[str, str]]:
        shown = {*page.admin_site._registry, apps.get_model("accounts.Delegation")} - {AuditEntry}
        return sorted(((each._meta.label_lower, str(each._meta.verbose_name)) for each in shown), key=lambda c: c[0])

    def queryset(self, request: HttpRequest, entries: Entries) -> Entries:
        return entries.filter(subject_type=self.value()) if self.value() else entries


@admin.register(AuditEntry)
class AuditEntryAdmin(RecordAdmin):
    menu = [MenuEntry(Section.SYSTEM, 90, _("Audit log"), "history")]
    list_display = ["at", "actor", "action", "record", "details"]
    list_select_related = ["actor"]
    list_filter = [("at", DaysFilter), ActorFilter, ActionFilter, KindFilter]
    list_filter_submit = True
    search_fields = ["action", "=subject_id", "actor__username", "actor__name"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    @admin.display(description=_("record"))
    def record(self, entry: AuditEntry) -> str:
        """A link to everything that has been done to it."""
        kind = entry.subject_type
        with suppress(LookupError):
            kind = str(apps.get_model(kind)._meta.verbose_name)
        link = '<a href="?kind={0}&amp;subject_id={1}">{2} {1}</a>'
        return format_html(link, entry.subject_type, entry.subject_id, kind)

    @admin.display(description=_("details"))
    def details(self, entry: AuditEntry) -> str:
        return shortened(" · ".join(f"{name}: {value}" for name, value in entry.data.items() if value), 120)
