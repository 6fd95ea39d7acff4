"""What bookings tell the apps above them, through the outbox."""

# booking_id, status: any one booking has moved, whoever moved it.
BOOKING_STATUS_CHANGED = "booking.status_changed"
