from apps.intents.admin import examples, queue, rules

__all__ = ["examples", "queue", "rules"]
