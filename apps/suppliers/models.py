from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords

from apps.places.vocabulary import Kind
from apps.suppliers.registry import SUPPLIERS, supplier_choices


class SupplierChoice(models.Model):
    """Who sells one kind of thing to this company. With no row, that kind is not offered."""

    kind = models.CharField(_("kind"), max_length=20, choices=Kind, unique=True)
    supplier = models.CharField(_("supplier"), max_length=50, choices=supplier_choices)
    history = HistoricalRecords()

    class Meta:
        verbose_name = _("supplier")
        verbose_name_plural = _("suppliers")

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.get_supplier_display()}"

    def clean(self) -> None:
        if self.kind and self.supplier in SUPPLIERS and self.kind not in SUPPLIERS[self.supplier].kinds:
            raise ValidationError({"supplier": _("This supplier does not sell that.")})
