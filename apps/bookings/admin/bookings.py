from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.accounts.authentication import signed_in
from apps.bookings import desk
from apps.bookings.admin.forms import InvoiceForm
from apps.bookings.models import Booking
from apps.bookings.selectors import bookings_numbered
from apps.core.admin_bases import RecordAdmin
from apps.core.admin_pages import OwnPages, money_column
from apps.core.menu import MenuEntry, Section


@admin.register(Booking)
class BookingAdmin(OwnPages, RecordAdmin):
    menu = [MenuEntry(Section.TRAVEL, 40, _("Bookings"), "confirmation_number")]
    list_display = ["item", "traveller", money_column("amount", _("amount")), "status", "created_at"]
    list_select_related = ["traveller"]
    list_filter = ["status", "kind", "supplier", "compliance"]
    search_fields = ["traveller__name", "traveller__username", "supplier_reference", "invoice_number"]
    search_help_text = _("Name, or any number")

    def get_search_results(self, request: HttpRequest, bookings: QuerySet[Booking], words: str) -> tuple[Any, bool]:
        found, repeats = super().get_search_results(request, bookings, words)
        return found | bookings.filter(id__in=bookings_numbered(words)), repeats

    @admin.display(description=_("What was booked"))
    def item(self, booking: Booking) -> str:
        return f"{booking.summary} [{_('Demo data')}]" if booking.offer.is_demo else booking.summary

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        booking: Booking = self.record(request, object_id)
        form = None
        if request.user.has_perm("bookings.change_desktask") and booking.money.exists():
            form = InvoiceForm(request.POST or None, initial={"invoice_number": booking.invoice_number})
            if form.is_valid():
                desk.booking_enter_invoice(staff=signed_in(request), booking_id=booking.pk, **form.cleaned_data)
                messages.success(request, _("The invoice number is saved."))
                return redirect(request.path)
        tasks = booking.desk_tasks.select_related("taken_by")
        return self.page(
            request, "bookings/admin/booking.html", booking, original=booking, booking=booking, tasks=tasks, form=form
        )
