from apps.core.shipped import Row
from apps.intents.models import IntentRule


def install_rules(rows: list[Row]) -> None:
    # A rule that staff gave the same name stays theirs.
    IntentRule.objects.bulk_create((IntentRule(**row) for row in rows), ignore_conflicts=True)
