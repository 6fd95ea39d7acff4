"""For admin pages that have a template of their own, and for lists of money."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django_stubs_ext import StrOrPromise
from unfold.admin import ModelAdmin

from apps.core.money import format_money


class OwnPages(ModelAdmin):
    def require_access(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def record(self, request: HttpRequest, object_id: str) -> Any:
        self.require_access(request)
        if found := self.get_object(request, object_id):
            return found
        raise Http404

    def page(self, request: HttpRequest, template: str, title: object, **context: Any) -> HttpResponse:
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": title, **context}
        return TemplateResponse(request, template, context)


def money_column(name: str, label: StrOrPromise, *, sortable: bool = True) -> Callable[[Any], str | None]:
    """For `list_display`, which would print the bare decimal."""

    def column(record: Any) -> str | None:
        amount = getattr(record, name)
        return None if amount is None else format_money(amount)

    column.__name__ = name
    return admin.display(column, description=label, ordering=name if sortable else None)


def person_column(name: str, label: StrOrPromise) -> Callable[[Any], str]:
    """For `list_display`, which would print a name that two people may share."""

    def column(record: Any) -> str:
        person = getattr(record, name)
        return person.label if person else "-"

    column.__name__ = name
    return admin.display(column, description=label, ordering=name)
