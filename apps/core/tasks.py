from celery import shared_task

from apps.core import outbox


@shared_task
def deliver_outbox() -> None:
    outbox.deliver_due()
