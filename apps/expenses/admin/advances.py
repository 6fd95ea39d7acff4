from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.accounts.authentication import signed_in
from apps.core.admin_bases import RecordAdmin
from apps.core.admin_pages import OwnPages, money_column
from apps.core.errors import Refusal
from apps.core.menu import MenuEntry, Section
from apps.expenses.admin.forms import AdvanceForm, RepaymentForm
from apps.expenses.finance import advances
from apps.expenses.finance.staff import is_finance
from apps.expenses.models import Advance


class OwedFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "owed"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[Any]:
        return [("yes", _("Still owed"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Advance]) -> QuerySet[Advance]:
        return queryset.filter(amount__gt=F("offset") + F("repaid")) if self.value() else queryset


@admin.register(Advance)
class AdvanceAdmin(OwnPages, RecordAdmin):
    menu = [MenuEntry(Section.FINANCE, 30, _("Cash advances"), "savings")]
    list_display = [
        "__str__",
        "payee",
        "purpose",
        "paid_on",
        money_column("amount", _("amount")),
        money_column("offset", _("offset by claims")),
        money_column("repaid", _("paid back")),
        money_column("balance", _("Still owed"), sortable=False),
    ]
    list_select_related = ["payee"]
    list_filter = [OwedFilter]
    search_fields = ["purpose", "payee__name", "payee__username"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_finance(signed_in(request))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        self.require_access(request)
        form = AdvanceForm(request.POST or None)
        try:
            if form.is_valid():
                advances.advance_record(user=signed_in(request), **form.cleaned_data)
                return redirect("admin:expenses_advance_changelist")
        except Refusal as refusal:
            form.refuse(refusal)
        return self.page(request, "claims/admin/advance.html", _("Record the advance"), form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        advance: Advance = self.record(request, object_id)
        form = RepaymentForm(request.POST or None)
        try:
            if form.is_valid():
                advances.advance_repay(advance_id=advance.pk, user=signed_in(request), **form.cleaned_data)
                return redirect(request.path)
        except Refusal as refusal:
            form.refuse(refusal)
        return self.page(request, "claims/admin/advance.html", advance, advance=advance, form=form)
