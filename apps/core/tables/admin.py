"""Import and Export buttons for a list in the admin."""

from typing import Any

from django.contrib import messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin
from unfold.enums import ActionVariant

from apps.core.errors import WrongState
from apps.core.tables.imports import ImportPlan, ModelTable, import_apply, import_plan
from apps.core.tables.preview import MOST_SHOWN, preview
from apps.core.tables.sheets import MEGABYTE, MOST_BYTES, MOST_ROWS, BadTable
from apps.core.tables.writer import write_csv, write_xlsx

PREVIEW_SECONDS = 3600
FORMATS = {
    "xlsx": (write_xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "csv": (write_csv, "text/csv; charset=utf-8"),
}


class ImportExport(ModelAdmin):
    table: ModelTable
    preview_template = "tables/preview.html"

    def preview_context(self, plan: ImportPlan) -> dict[str, Any]:
        return preview(plan)

    def has_import_permission(self, request: HttpRequest) -> bool:
        return bool(self.has_add_permission(request) and self.has_change_permission(request))

    def get_urls(self) -> list[URLPattern]:
        view, prefix = self.admin_site.admin_view, f"{self.opts.app_label}_{self.opts.model_name}"
        exports = [
            path(f"export.{kind}", view(self.export_view), {"kind": kind}, name=f"{prefix}_{kind}") for kind in FORMATS
        ]
        return [path("import/", view(self.import_view), name=f"{prefix}_import"), *exports, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        response = super().changelist_view(request, extra_context)
        # The theme's own list actions would drop the filter from their links.
        if "actions_list" in (getattr(response, "context_data", None) or {}):
            response.context_data["actions_list"] += self._buttons(request)
        return response

    def export_view(self, request: HttpRequest, kind: str) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            records = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            return redirect(self._url("changelist"))
        columns, (write, content_type) = self.table.columns(), FORMATS[kind]
        rows = (
            [column.written(value) for column, value in zip(columns.values(), values, strict=True)]
            for values in records.values_list(*columns)
        )
        content = write([str(each.column.label) for each in columns.values()], rows)
        name = f"{self.opts.verbose_name_plural}-{timezone.localdate()}.{kind}"
        return HttpResponse(
            content, content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
        )

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_import_permission(request):
            raise PermissionDenied
        try:
            if "fingerprint" in request.POST:
                return self._apply(request)
            if request.method == "POST":
                return self._upload(request)
        except BadTable as refusal:
            shown, more = refusal.problems[:MOST_SHOWN], len(refusal.problems[MOST_SHOWN:])
            return self._upload_page(request, problems=shown, more_problems=more)
        return self._upload_page(request)

    def _upload(self, request: HttpRequest) -> HttpResponse:
        if (file := request.FILES.get("file")) is None:
            raise BadTable(_("Choose a file."))
        name, content = str(file.name), file.read(MOST_BYTES + 1)
        page = self._preview_page(request, name, content)
        cache.set(self._upload_key(request), (name, content), PREVIEW_SECONDS)
        return page

    def _apply(self, request: Any) -> HttpResponse:
        if (upload := cache.get(self._upload_key(request))) is None:
            raise BadTable(_("This preview has expired or was already imported. Choose the file again."))
        name, content = upload
        try:
            plan = import_apply(
                self.table, content, fingerprint=request.POST["fingerprint"], file_name=name, actor=request.user
            )
        except WrongState as refusal:
            messages.warning(request, str(refusal))
            return self._preview_page(request, name, content)
        cache.delete(self._upload_key(request))
        counts = {"added": len(plan.added), "changed": len(plan.changed), "unchanged": len(plan.unchanged)}
        messages.success(
            request, _("Imported: %(added)s added, %(changed)s changed, %(unchanged)s unchanged.") % counts
        )
        return redirect(self._url("changelist"))

    def _upload_key(self, request: HttpRequest) -> str:
        """The file waits in the cache, being too large for a hidden field. A person has one at a time."""
        return f"import:{self.opts.label_lower}:{request.user.pk}"

    def _upload_page(self, request: HttpRequest, **context: Any) -> HttpResponse:
        columns = self.table.columns()
        return self._page(
            request,
            "tables/upload.html",
            columns=columns.values(),
            key=columns[self.table.key].column.label,
            megabytes=MOST_BYTES // MEGABYTE,
            most_rows=f"{MOST_ROWS:,}",
            **context,
        )

    def _preview_page(self, request: HttpRequest, name: str, content: bytes) -> HttpResponse:
        context = self.preview_context(import_plan(self.table, content))
        return self._page(request, self.preview_template, file_name=name, **context)

    def _page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        title = _("Import %(records)s") % {"records": self.opts.verbose_name_plural}
        common = {"opts": self.opts, "title": title, "list_url": self._url("changelist")}
        return TemplateResponse(request, template, {**self.admin_site.each_context(request), **common, **context})

    def _buttons(self, request: HttpRequest) -> list[dict[str, Any]]:
        query = f"?{request.GET.urlencode()}" if request.GET else ""
        buttons = [(_("Import"), "upload", self._url("import"))] if self.has_import_permission(request) else []
        for kind in FORMATS:
            buttons.append((_("Export %(format)s") % {"format": kind.upper()}, "download", self._url(kind) + query))
        return [
            {"title": title, "icon": icon, "path": url, "variant": ActionVariant.DEFAULT, "attrs": {}}
            for title, icon, url in buttons
        ]

    def _url(self, page: str) -> str:
        return reverse(f"{self.admin_site.name}:{self.opts.app_label}_{self.opts.model_name}_{page}")
