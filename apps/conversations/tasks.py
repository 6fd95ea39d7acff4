from celery import shared_task

from apps.conversations.runs import runs_interrupt_abandoned


@shared_task
def interrupt_abandoned_runs() -> None:
    runs_interrupt_abandoned()
