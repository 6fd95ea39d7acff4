"""The columns in which rules and examples are imported and exported."""

from apps.core.tables.keyed import ModelTable
from apps.intents.models import Example, IntentRule

RULE_TABLE = ModelTable(
    IntentRule,
    key="name",
    fields={
        "name": ["rule", "rule name", "规则", "规则名称"],
        "position": ["order", "排序"],
        "intent": [],
        "pattern": ["regex", "正则", "正则表达式"],
        "veto": [],
        "needs_destination": [],
        "needs_date": [],
        "is_active": ["enabled", "是否启用"],
    },
)
EXAMPLE_TABLE = ModelTable(
    Example,
    key="text",
    fields={"text": ["example", "utterance", "句子", "例句", "示例", "文本"], "intent": []},
    deferred=["embedding"],
)
