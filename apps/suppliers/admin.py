from django.contrib import admin

from apps.core.admin_bases import ConfigurationAdmin
from apps.suppliers.models import SupplierChoice


@admin.register(SupplierChoice)
class SupplierChoiceAdmin(ConfigurationAdmin):
    list_display = ["kind", "supplier"]
