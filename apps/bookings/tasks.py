from celery import shared_task

from apps.bookings.services import bookings_settle_abandoned


@shared_task
def settle_abandoned_bookings() -> None:
    bookings_settle_abandoned()
