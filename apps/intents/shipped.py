from apps.core.shipped import Row
from apps.intents.models import Example, IntentRule


def install_rules(rows: list[Row]) -> None:
    # A rule that staff gave the same name stays theirs.
    IntentRule.objects.bulk_create((IntentRule(**row) for row in rows), ignore_conflicts=True)


def install_examples(rows: list[Row]) -> None:
    Example.objects.bulk_create((Example(**row) for row in rows), ignore_conflicts=True)
