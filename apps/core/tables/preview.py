"""An import's plan as its page shows it."""

from typing import Any

from apps.core.tables.fields import FieldColumn
from apps.core.tables.imports import Change, ImportPlan

MOST_SHOWN = 200


def preview(plan: ImportPlan) -> dict[str, Any]:
    columns = plan.spec.columns()
    present = {name: column for name, column in columns.items() if name in plan.table.positions}
    return {
        "plan": plan,
        "headings": [column.column.label for column in present.values()],
        "added": [(change.row, _cells(change, present)) for change in plan.added[:MOST_SHOWN]],
        "changed": [
            (change.row, getattr(change.record, plan.spec.key), _differences(change, columns))
            for change in plan.changed[:MOST_SHOWN]
        ],
        "more_added": len(plan.added[MOST_SHOWN:]),
        "more_changed": len(plan.changed[MOST_SHOWN:]),
    }


def _cells(change: Change, columns: dict[str, FieldColumn]) -> list[str | int]:
    return [column.written(getattr(change.record, name)) for name, column in columns.items()]


def _differences(change: Change, columns: dict[str, FieldColumn]) -> list[tuple[Any, str | int, str | int]]:
    return [
        (column.column.label, column.written(change.old[name]), column.written(getattr(change.record, name)))
        for name, column in columns.items()
        if name in change.old
    ]
