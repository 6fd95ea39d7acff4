from apps.bookings.admin import bookings, tasks

__all__ = ["bookings", "tasks"]
