"""Finds a table in a file as people save it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from apps.core.tables.decoding import is_text
from apps.core.tables.delimited import read_delimited
from apps.core.tables.formulas import unguarded
from apps.core.tables.sheets import MEGABYTE, MOST_BYTES, BadTable, Problem, Sheet, trimmed
from apps.core.tables.workbook import not_a_table, read_workbook
from apps.core.text import shortened, storable

MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Column:
    """Its heading is its name, its label in any of our languages, or an alias."""

    name: str
    label: StrOrPromise
    aliases: Sequence[str] = ()
    required: bool = False


@dataclass(frozen=True)
class Row:
    number: int
    # By the names of the columns that the file has, exactly as written.
    cells: dict[str, str]

    def __getitem__(self, name: str) -> str:
        """As it looks: trimmed, and with plain spaces for those that do not break."""
        return trimmed(self.cells.get(name, "")).replace("\xa0", " ").replace("\u202f", " ")


@dataclass(frozen=True)
class Table:
    # Empty unless the file has other sheets.
    sheet_name: str
    headings: list[str]
    # Indexes into `headings`, by the names of the columns.
    positions: dict[str, int]
    unknown_headings: list[str]
    rows: list[Row]

    def problem(self, row: Row, name: str, message: str) -> Problem:
        if (index := self.positions.get(name)) is None:
            return Problem(message, row.number)
        return Problem(message, row.number, index + 1, self.headings[index])


class MissingColumns(BadTable):
    """Has the likeliest headings, so that a caller can have them mapped and try again with aliases."""

    def __init__(self, missing: list[Column], headings: list[str]) -> None:
        self.missing, self.headings = missing, headings
        message = _("These columns are missing: %(missing)s. The headings found are: %(found)s.")
        labels = ", ".join(str(column.label) for column in missing)
        super().__init__(message % {"missing": labels, "found": shortened(", ".join(headings), 200)})


def folded(text: str) -> str:
    """Without what people vary: letter case, width, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def spellings(labels: Mapping[str, StrOrPromise]) -> dict[str, str]:
    """Codes by the folded ways to write them: the code itself, and its label in each language."""
    found: dict[str, str] = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            found |= {folded(str(label)): code for code, label in labels.items()}
    return found | {folded(code): code for code in labels}


def read_table(content: bytes, columns: Sequence[Column]) -> Table:
    """The first sheet that has the required columns. Raises BadTable."""
    known = _KnownHeadings(columns)
    nearest: list[str] = []
    for sheet in _sheets(content, known):
        if not sheet.rows:
            continue
        number = max(islice(sheet.rows, MOST_TITLE_ROWS + 1), key=lambda each: known.likeness(sheet.rows[each]))
        if known.count(sheet.rows[number]) and not known.missing(sheet.rows[number]):
            return _table(sheet, number, known)
        nearest = max(nearest, sheet.rows[number], key=known.likeness)
    if not nearest:
        raise BadTable(_("The file is empty."))
    raise MissingColumns(known.missing(nearest) or list(columns), [*filter(None, map(_tidy, nearest))])


class _KnownHeadings:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.names = spellings({column.name: column.label for column in columns})
        self.names |= {folded(alias): column.name for column in columns for alias in column.aliases}

    def name_of(self, heading: str) -> str | None:
        """A heading may end in a remark or a unit: 上限（元）."""
        heading = heading[:200]
        return self.names.get(folded(heading)) or self.names.get(folded(re.split("[(（]", heading)[0]))

    def count(self, cells: list[str]) -> int:
        return len(set(map(self.name_of, cells)) - {None})

    def likeness(self, cells: list[str]) -> tuple[int, int]:
        return self.count(cells), len(set(cells) - {""})

    def missing(self, cells: list[str]) -> list[Column]:
        present = set(map(self.name_of, cells))
        return [column for column in self.columns if column.required and column.name not in present]


def _sheets(content: bytes, known: _KnownHeadings) -> Iterable[Sheet]:
    if len(content) > MOST_BYTES:
        raise BadTable(_("The file is larger than %(most)s MB. Split it.") % {"most": MOST_BYTES // MEGABYTE})
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadTable(_("This is an old .xls file, or it has a password. Save it as XLSX, with no password."))
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*(%PDF|\{\\rtf|<(\?xml|!doctype|html|table))", content) or not is_text(content):
        raise not_a_table()
    return [read_delimited(content, known.count)]


def _tidy(heading: str) -> str:
    return shortened(" ".join(storable(heading).split()), 60)


def _table(sheet: Sheet, heading_row: int, known: _KnownHeadings) -> Table:
    headings = sheet.rows[heading_row]
    names = {index: name for index, heading in enumerate(headings) if (name := known.name_of(heading))}
    positions = {name: index for index, name in reversed(names.items())}
    unknown = [_tidy(heading) for index, heading in enumerate(headings) if index not in names and trimmed(heading)]
    table = Table(sheet.name, [*map(_tidy, headings)], positions, unknown, [])
    problems = []
    for number, cells in sheet.rows.items():
        cells = cells + [""] * (len(headings) - len(cells))
        # Headings come again where they are merged downwards, or where two tables were joined.
        if number <= heading_row or all(trimmed(cells[index]) == trimmed(headings[index]) for index in names):
            continue
        if sheet.is_delimited and any(map(trimmed, cells[len(headings) :])):
            message = _("This row has more cells than headings. Put quotation marks round text that has a separator.")
            problems.append(Problem(message, number))
        for index, name in names.items():
            fault = sheet.faults.get((number, index + 1))
            if cells[index] != cells[positions[name]]:
                fault = _("Another column has the same heading and a different value. Delete one of them.")
            if fault:
                problems.append(Problem(fault, number, index + 1, table.headings[index]))
        row = Row(number, {name: unguarded(cells[index]) for name, index in positions.items()})
        if any(row[name] for name in positions):
            table.rows.append(row)
    if problems:
        raise BadTable(*problems)
    return table
