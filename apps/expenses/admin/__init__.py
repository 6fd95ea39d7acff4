from apps.expenses.admin import advances, batches, claims, configuration

__all__ = ["advances", "batches", "claims", "configuration"]
