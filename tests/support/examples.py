import csv
from collections import Counter
from pathlib import Path

from django.apps import apps

from apps.intents.models import Example
from apps.intents.tasks import refresh_classifier


def shipped_examples():
    with Path(apps.get_app_config("intents").path, "data/examples.csv").open(encoding="utf-8") as file:
        return {row["text"]: row["intent"] for row in csv.DictReader(file)}


def teach_a_few(embeddings):
    """Fit on some Chinese examples of each intent, short and long, in a fraction of the time that all would take."""
    taken, rows = Counter(), []
    for text, intent in list(shipped_examples().items())[::2]:
        if not text.isascii() and taken[intent] < 70:
            taken[intent] += 1
            rows.append(Example(text=text, intent=intent))
    Example.objects.bulk_create(rows)
    embeddings.use(32)
    refresh_classifier()
