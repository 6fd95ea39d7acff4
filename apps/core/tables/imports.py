"""Imports into a model whose rows have one unique key: first a plan, then all of it or nothing."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models, transaction
from django.db.models.signals import post_save
from django.utils.translation import gettext as _

from apps.core.audit import audit
from apps.core.errors import WrongState
from apps.core.tables.fields import FieldColumn
from apps.core.tables.reader import Row, Table, read_table
from apps.core.tables.sheets import BadTable, Problem
from apps.core.text import shortened

BATCH = 500


@dataclass(frozen=True)
class ModelTable:
    """The model has `history`. Rows are written in bulk, so its own `save` is not called."""

    model: type[models.Model]
    key: str
    # Each field in the order of export, with the headings that it has besides its name and its label.
    fields: Mapping[str, Sequence[str]]
    # Large fields that neither the table nor the history needs.
    deferred: Sequence[str] = ()

    def columns(self) -> dict[str, FieldColumn]:
        return {name: FieldColumn(self.model._meta.get_field(name), aliases) for name, aliases in self.fields.items()}


@dataclass(frozen=True)
class Change:
    row: int
    # With its new values, unsaved.
    record: Any
    # The values that those replace.
    old: dict[str, Any]


@dataclass
class ImportPlan:
    spec: ModelTable
    table: Table
    added: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    unchanged: list[Change] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """The same for as long as applying the plan would do the same."""
        effects = [
            (change.record.pk, change.old, [getattr(change.record, name) for name in self.spec.fields])
            for change in self.added + self.changed
        ]
        return hashlib.sha256(repr(effects).encode()).hexdigest()


def import_plan(spec: ModelTable, content: bytes, *, lock: bool = False) -> ImportPlan:
    """Changes nothing. Raises BadTable with every problem in the file."""
    columns = spec.columns()
    table = read_table(content, [each.column for each in columns.values()])
    if not table.rows:
        raise BadTable(_("The table has headings but no rows."))
    records = spec.model._default_manager.defer(*spec.deferred).order_by("pk")
    existing = {getattr(each, spec.key): each for each in (records.select_for_update() if lock else records)}
    plan, problems = ImportPlan(spec, table), list[Problem]()
    firsts: dict[str, tuple[int, dict[str, Any]]] = {}
    for row in table.rows:
        record = existing.get(row.cells[spec.key]) or existing.get(row[spec.key]) or spec.model()
        try:
            values = _values(row, record, columns)
            first_row, first_values = firsts.setdefault(values[spec.key], (row.number, values))
            if first_row == row.number:
                _add_to_plan(plan, row, record, values)
            elif differing := [name for name in values if values[name] != first_values[name]]:
                message = _("Row %(row)s has “%(key)s” too, with another value here. Keep one of the two rows.")
                facts = {"row": first_row, "key": shortened(str(values[spec.key]), 40)}
                problems.append(table.problem(row, differing[0], message % facts))
        except ValidationError as error:
            problems += [table.problem(row, name, " ".join(each)) for name, each in error.message_dict.items()]
    if problems:
        raise BadTable(*problems)
    return plan


def _values(row: Row, record: models.Model, columns: dict[str, FieldColumn]) -> dict[str, Any]:
    values, errors = {}, {}
    for name, column in columns.items():
        if name not in row.cells:
            continue
        current = getattr(record, name)
        try:
            # What was exported stands, even with spaces that a form would strip.
            is_as_stored = record.pk is not None and row.cells[name] == current
            values[name] = current if is_as_stored else column.read(row[name], record)
        except ValidationError as error:
            errors[name] = error
    if errors:
        raise ValidationError(errors)
    return values


def _add_to_plan(plan: ImportPlan, row: Row, record: models.Model, values: dict[str, Any]) -> None:
    old = {name: getattr(record, name) for name, value in values.items() if value != getattr(record, name)}
    for name in old:
        setattr(record, name, values[name])
    if old:
        # The fields are checked already, and asking whether each key is unique would cost a query a row.
        record.full_clean(exclude=[each.name for each in record._meta.fields], validate_unique=False)
    group = plan.added if record.pk is None else plan.changed if old else plan.unchanged
    group.append(Change(row.number, record, old))


def import_apply(
    spec: ModelTable, content: bytes, *, fingerprint: str, file_name: str, actor: models.Model
) -> ImportPlan:
    """Do what the plan with this fingerprint showed, or raise WrongState."""
    outdated = WrongState(_("Something changed after the preview, so nothing was imported. Check this new preview."))
    try:
        with transaction.atomic():
            plan = import_plan(spec, content, lock=True)
            if plan.fingerprint != fingerprint:
                raise outdated
            if plan.added or plan.changed:
                _save(plan, actor, reason=shortened(file_name, 100))
                counts = {"added": len(plan.added), "changed": len(plan.changed), "unchanged": len(plan.unchanged)}
                whole_table = spec.model(pk="")
                audit(f"{spec.model._meta.model_name}.imported", whole_table, actor=actor, file=file_name, **counts)
    except IntegrityError as error:
        raise outdated from error
    return plan


def _save(plan: ImportPlan, actor: models.Model, *, reason: str) -> None:
    model: Any = plan.spec.model
    added, changed = [each.record for each in plan.added], [each.record for each in plan.changed]
    model._default_manager.bulk_create(added, batch_size=BATCH)
    if changed:
        stamps = [each for each in model._meta.fields if getattr(each, "auto_now", False)]
        for record in changed:
            for stamp in stamps:
                stamp.pre_save(record, add=False)
        names = {name for change in plan.changed for name in change.old} | {stamp.name for stamp in stamps}
        model._default_manager.bulk_update(changed, names, batch_size=BATCH)
    for records, update in ((added, False), (changed, True)):
        model.history.bulk_history_create(records, BATCH, update, default_user=actor, default_change_reason=reason)
    # Caches listen for this, and writing in bulk does not send it.
    last = (added or changed)[-1]
    last.skip_history_when_saving = True
    post_save.send(model, instance=last, created=bool(added), update_fields=None, raw=False, using=last._state.db)
