from celery import shared_task

from apps.llm.embeddings.rows import embed_stale


@shared_task
def embed_stale_rows() -> None:
    embed_stale()
