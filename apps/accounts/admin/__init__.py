from apps.accounts.admin import audit_log, company, people

__all__ = ["audit_log", "company", "people"]
