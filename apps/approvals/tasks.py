from celery import shared_task

from apps.approvals.services import approvals_pass_on_stranded


@shared_task
def pass_on_stranded_approvals() -> None:
    approvals_pass_on_stranded()
