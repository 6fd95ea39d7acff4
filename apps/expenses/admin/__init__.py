from apps.expenses.admin import advances, batches, claims, configuration, recoveries

__all__ = ["advances", "batches", "claims", "configuration", "recoveries"]
