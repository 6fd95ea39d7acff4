from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class BookingsConfig(AppConfig):
    name = "apps.bookings"
    verbose_name = _("Bookings")

    def ready(self) -> None:
        import_module("apps.bookings.withdrawals")
        import_module("apps.bookings.approver_sheet")
        import_module("apps.bookings.notices")
