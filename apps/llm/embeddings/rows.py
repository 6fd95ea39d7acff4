"""Keep every stored vector in step with the current embedder."""

import logging
import time

from django.apps import apps
from django.core.cache import cache

from apps.core.progress import report
from apps.llm.embeddings import EmbedderError, embedder
from apps.llm.models import Embedded

logger = logging.getLogger(__name__)

BATCH = 32
# A turn ends before its lock does; the scheduler soon starts the next.
TURN_SECONDS, LOCK_SECONDS = 30, 120


def embed_stale() -> None:
    current = embedder.ready()
    if current is None or not cache.add("embedding-rows", True, LOCK_SECONDS):
        return
    until = time.monotonic() + TURN_SECONDS
    try:
        for model in _embedded_models():
            stale = model._default_manager.exclude(embedder=current.name).order_by("pk")
            while time.monotonic() < until and (rows := list(stale.values_list("pk", "text")[:BATCH])):
                for (pk, text), vector in zip(rows, current.embed([text for _, text in rows]), strict=True):
                    # Matching the text too: the row may have been edited meanwhile.
                    stale.filter(pk=pk, text=text).update(embedding=vector, embedder=current.name)
                report("Embedded {} of {} rows with {}".format(*progress(current.name), current.name))
    except EmbedderError as error:
        logger.warning("%s", error)
    finally:
        cache.delete("embedding-rows")


def progress(embedder_name: str) -> tuple[int, int]:
    """How many rows have a vector from this embedder, and how many there are."""
    managers = [model._default_manager for model in _embedded_models()]
    return sum(rows.filter(embedder=embedder_name).count() for rows in managers), sum(rows.count() for rows in managers)


def _embedded_models() -> list[type[Embedded]]:
    return [model for model in apps.get_models() if issubclass(model, Embedded)]
