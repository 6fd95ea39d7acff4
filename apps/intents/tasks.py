from celery import shared_task

from apps.intents.training import classifier_refresh
from apps.llm.embeddings.rows import embedding_turn


@shared_task
def refresh_classifier() -> None:
    with embedding_turn() as current:
        if current:
            classifier_refresh(current)
