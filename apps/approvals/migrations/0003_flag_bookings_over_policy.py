from django.db import migrations

# As `bookings.approver_sheet` does for a booking that moves. Nobody is sent a notice of what is long past.
FLAG = """
UPDATE approvals_approval SET later_flags = '{booked_over_policy}'
WHERE subject_kind = 'order' AND status = 'approved' AND subject_id IN (
    SELECT revision.id FROM orders_orderrevision revision
    JOIN bookings_booking booking ON booking.order_id = revision.order_id
    WHERE booking.compliance = 'breach' AND booking.status NOT IN ('failed', 'cancelled', 'refunded')
    AND NOT EXISTS (
        SELECT FROM orders_nameditem item
        JOIN orders_orderrevision asked ON asked.id = item.revision_id
        WHERE asked.order_id = booking.order_id AND asked.status = 'approved'
        AND item.traveller_id = booking.traveller_id AND item.amount >= booking.amount
        AND item.key = left(concat(booking.offer_data->>'supplier', ':', booking.offer_data->>'id'), 200)
    )
)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0002_kept_sheets_and_alerts"),
        ("bookings", "0001_initial"),
        ("orders", "0001_initial"),
    ]

    operations = [migrations.RunSQL(FLAG, migrations.RunSQL.noop, elidable=True)]
