from apps.suppliers.demo.supplier import DemoSupplier
from apps.suppliers.interface import Supplier

SUPPLIERS: dict[str, Supplier] = {supplier.code: supplier for supplier in [DemoSupplier()]}


def supplier_choices() -> list[tuple[str, str]]:
    return [(code, str(supplier.title)) for code, supplier in SUPPLIERS.items()]
