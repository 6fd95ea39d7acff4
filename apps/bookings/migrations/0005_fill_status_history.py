from django.db import migrations
from django.utils import timezone

STATUSES = ("requested", "awaiting_payment", "confirmed", "failed", "unknown", "cancelling", "cancelled", "refunded")
STATUS_AFTER = {f"booking.{status}": status for status in STATUSES} | {"booking.recorded": "confirmed"}
BATCH = 1000


def fill_history(apps, schema_editor):
    """The timeline used to be read from the audit log. It did not hold fees, so each step gets the booking's last."""
    Booking, StatusChange = apps.get_model("bookings", "Booking"), apps.get_model("bookings", "StatusChange")
    bookings = {
        str(pk): (amount, fee) for pk, amount, fee in Booking.objects.values_list("id", "amount", "cancellation_fee")
    }
    logged = apps.get_model("core", "AuditEntry").objects.filter(
        subject_type="bookings.booking", action__in=STATUS_AFTER
    )
    changes = (
        StatusChange(
            booking_id=int(entry.subject_id),
            status=STATUS_AFTER[entry.action],
            amount=entry.data.get("amount", bookings[entry.subject_id][0]),
            cancellation_fee=bookings[entry.subject_id][1],
            problem=entry.data.get("problem", ""),
            is_announced=True,
            created_at=entry.at,
        )
        for entry in logged.order_by("id").iterator()
        if entry.subject_id in bookings
    )
    StatusChange.objects.bulk_create(changes, batch_size=BATCH)


def close_false_tasks(apps, schema_editor):
    """Replacing something bought elsewhere used to ask the desk to cancel it, which only its buyer can do."""
    stuck = apps.get_model("bookings", "Booking").objects.filter(supplier="", status="cancelling")
    tasks = apps.get_model("bookings", "DeskTask").objects.filter(booking__in=stuck, closed_at=None)
    tasks.update(closed_at=timezone.now())
    stuck.update(status="confirmed", cancellation_fee=None, sent_at=None, due_at=None)


class Migration(migrations.Migration):
    dependencies = [("bookings", "0004_status_history"), ("core", "0002_audit_is_append_only")]

    operations = [
        migrations.RunPython(fill_history, migrations.RunPython.noop, elidable=True),
        migrations.RunPython(close_false_tasks, migrations.RunPython.noop, elidable=True),
    ]
