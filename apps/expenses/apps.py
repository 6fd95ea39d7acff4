from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ExpensesConfig(AppConfig):
    name = "apps.expenses"
    verbose_name = _("Expenses")

    def ready(self) -> None:
        from apps.approvals.subjects import register_subject
        from apps.expenses.approval import ClaimApproval
        from apps.expenses.finance import changes  # noqa: F401
        from apps.expenses.selectors import invoices_shared_with
        from apps.invoices.selectors import SHARED_WITH

        register_subject(ClaimApproval())
        SHARED_WITH.append(invoices_shared_with)
