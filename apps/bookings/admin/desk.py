from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.decorators import display

from apps.accounts.authentication import signed_in
from apps.accounts.models import IdentityDocument
from apps.bookings import desk
from apps.bookings.coverage import is_outdated
from apps.bookings.models import Booking, DeskTask, MoneyEntry
from apps.core.admin_bases import ReadOnly, RecordAdmin
from apps.core.amounts import AmountFormField
from apps.core.errors import InvalidInput, Refusal
from apps.core.menu import MenuEntry, Section, Waiting
from apps.core.money import format_money

Job = DeskTask.Job


class MoneyInline(ReadOnly, TabularInline):
    model = MoneyEntry
    fields = readonly_fields = ["created_at", "kind", "payer", "amount"]


@admin.register(Booking)
class BookingAdmin(RecordAdmin):
    menu = [MenuEntry(Section.TRAVEL, 40, _("Bookings"), "confirmation_number")]
    list_display = ["item", "traveller", "kind", "amount", "status", "created_at"]
    fields = readonly_fields = [
        *list_display, "order", "booked_by", "supplier", "supplier_reference", "invoice_number", "compliance", "reason",
        "own_share", "paid_by", "replaces", "cancellation_fee", "problem",
    ]  # fmt: skip
    list_select_related = ["traveller"]
    list_filter = ["status", "kind", "supplier", "compliance"]
    search_fields = ["traveller__name", "traveller__username", "supplier_reference", "invoice_number"]
    inlines = [MoneyInline]

    @admin.display(description=_("item"))
    def item(self, booking: Booking) -> str:
        return f"{booking.summary} [{_('Demo data')}]" if booking.offer.is_demo else booking.summary


def _sum_field(label: Any, least: Decimal) -> AmountFormField:
    return AmountFormField(label=label, min_value=least, max_digits=9, decimal_places=2)


class TicketForm(forms.Form):
    reference = forms.CharField(label=_("Ticket or confirmation number"), max_length=100)
    amount = _sum_field(_("Price paid (¥)"), Decimal("0.01"))
    invoice_number = forms.CharField(label=_("Invoice number (it can be added later)"), max_length=50, required=False)


class CancellationForm(forms.Form):
    fee = _sum_field(_("Fee kept by the supplier (¥)"), Decimal(0))
    refunded = forms.BooleanField(label=_("The rest of the money has come back"), required=False)


class DeclineForm(forms.Form):
    reason = forms.CharField(label=_("Reason, for the traveller"), max_length=500)


class InvoiceForm(forms.Form):
    invoice_number = forms.CharField(label=_("Invoice number"), max_length=50)


@admin.register(DeskTask)
class DeskTaskAdmin(RecordAdmin):
    menu = [MenuEntry(Section.TRAVEL, 35, _("Travel desk"), "support_agent")]
    list_display = ["item", "job", "traveller", "price", "taken_by", "created_at", "state"]
    list_select_related = ["booking__traveller", "taken_by"]
    list_filter = ["job", "booking__kind"]
    search_fields = ["booking__traveller__name", "booking__traveller__username", "booking__supplier_reference"]
    # The open ones first, and of those the one that has waited longest.
    ordering = [F("closed_at").desc(nulls_first=True), "id"]

    def waiting(self, request: HttpRequest) -> list[Waiting]:
        return [Waiting(_("Tasks for the travel desk"), DeskTask.objects.filter(closed_at=None).count())]

    @admin.display(description=_("item"))
    def item(self, task: DeskTask) -> str:
        return task.booking.summary

    @admin.display(description=_("traveller"))
    def traveller(self, task: DeskTask) -> str:
        return str(task.booking.traveller)

    @admin.display(description=_("amount"))
    def price(self, task: DeskTask) -> str:
        return format_money(task.booking.amount)

    @display(description=_("status"), label={"open": "warning"})
    def state(self, task: DeskTask) -> tuple[str, str]:
        return ("closed", task.booking.get_status_display()) if task.closed_at else ("open", str(_("To do")))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """One screen with the facts and the ways in which the task can end."""
        task = self.get_object(request, object_id)
        if task is None or not self.has_view_permission(request):
            raise Http404
        action, passenger = request.POST.get("action", ""), None
        shown = _forms(task, request, action)
        try:
            if action == "reveal":
                passenger = desk.task_reveal_passenger(staff=signed_in(request), task_id=task.pk)
            elif action and (response := self.act(request, task, action, shown.get(action))):
                return response
        except InvalidInput as refusal:
            shown[action].add_error(None, str(refusal))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": task.get_job_display(),
            "original": task,
            "booking": task.booking,
            "is_outdated": is_outdated(task.booking, task.booking.order),
            "forms": shown,
            "passenger": passenger,
            "document_kind": passenger and IdentityDocument.Kind(passenger.document_kind).label,
        }
        page = TemplateResponse(request, "bookings/desk_task.html", context)
        add_never_cache_headers(page)
        return page

    def act(self, request: HttpRequest, task: DeskTask, action: str, form: forms.Form | None) -> HttpResponse | None:
        staff = signed_in(request)
        if action in {"take", "take_over"}:
            desk.task_take(staff=staff, task_id=task.pk, from_colleague=action == "take_over")
            return redirect(request.path)
        if form is None:
            messages.error(request, _("This task is already closed.") if task.closed_at else _("Not found."))
            return None
        if not form.is_valid():
            return None
        if action == "invoice":
            desk.booking_enter_invoice(staff=staff, booking_id=task.booking_id, **form.cleaned_data)
        else:
            SERVICES[action](staff=staff, task_id=task.pk, **form.cleaned_data)
        task.booking.refresh_from_db()
        messages.success(request, f"{task.booking}: {task.booking.get_status_display()}")
        return redirect("admin:bookings_desktask_changelist")


SERVICES: dict[str, Any] = {
    "ticket": desk.task_enter_ticket,
    "cancellation": desk.task_enter_cancellation,
    "decline": desk.task_decline,
}


def _forms(task: DeskTask, request: HttpRequest, action: str) -> dict[str, forms.Form]:
    booking = task.booking
    kinds: dict[str, type[forms.Form]]
    if task.closed_at:
        kinds = {"invoice": InvoiceForm} if booking.money.exists() else {}
    elif task.job in desk.TICKET_JOBS:
        kinds = {"ticket": TicketForm, "decline": DeclineForm}
    else:
        kinds = {"cancellation": CancellationForm} | ({"decline": DeclineForm} if task.job == Job.CANCEL else {})
    initial = {
        "reference": booking.supplier_reference,
        "amount": booking.amount,
        "invoice_number": booking.invoice_number,
        "fee": booking.cancellation_fee,
    }
    made = {name: kind(request.POST if name == action else None, initial=initial) for name, kind in kinds.items()}
    if task.job == Job.REFUND and "cancellation" in made:
        del made["cancellation"].fields["refunded"]
    return made
