"""Reads XLSX. With defusedxml installed, openpyxl refuses XML that defines entities."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

import openpyxl
from django.utils.translation import gettext as _
from openpyxl.cell.read_only import ReadOnlyCell

# The public readers either leave out merged cells or build an object for each cell that a range covers.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from apps.core.tables.sheets import MEGABYTE, MOST_COLUMNS, BadTable, Sheet, not_a_table, too_wide

MOST_UNPACKED_BYTES = 60 * MEGABYTE
MOST_SWELLING = 100
MOST_MERGED_CELLS = 1_000_000
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)


def read_workbook(content: bytes) -> Iterator[Sheet]:
    """The visible sheets, each read only when it is asked for."""
    try:
        _check_archive(content)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
        visible = [each for each in book.worksheets if each.sheet_state == "visible"]
        for worksheet in visible:
            yield _read_sheet(worksheet, Sheet(name=worksheet.title if len(visible) > 1 else ""))
    except BadTable:
        raise
    except Exception as error:  # A damaged file makes openpyxl raise almost anything.
        raise BadTable(_("This workbook is damaged. Open it in a spreadsheet and save it again as XLSX.")) from error


def _check_archive(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    # zipfile reads no more than the size that a part declares.
    unpacked = sum(part.file_size for part in parts)
    if unpacked > min(MOST_UNPACKED_BYTES, max(MOST_SWELLING * len(content), 5 * MEGABYTE)):
        message = _("This file unpacks to %(size)s MB, which is too much. Save the table alone, as CSV.")
        raise BadTable(message % {"size": unpacked // MEGABYTE})
    if not any(re.fullmatch(r"xl/workbook\d*\.xml", part.filename) for part in parts):
        raise not_a_table()


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            cell.update(value=f"={element.findtext(FORMULA_TAG)}", data_type="e")
        return cell


def _read_sheet(worksheet: Any, sheet: Sheet) -> Sheet:
    book = worksheet.parent
    with worksheet._get_source() as source:
        parser: Any = _Parser(
            source, worksheet._shared_strings, data_only=True, epoch=book.epoch, date_formats=book._date_formats
        )
        for number, cells in parser.parse():
            texts: dict[int, str] = {}
            for cell in (ReadOnlyCell(worksheet, **each) for each in cells if each["value"] is not None):
                texts[cell.column] = _text(cell)
                if cell.data_type == "e":
                    sheet.faults[number, cell.column] = _("This formula has no result. Type the value as text.")
            if (width := max(texts, default=0)) > MOST_COLUMNS:
                raise too_wide(number)
            sheet.add(number, [texts.get(column, "") for column in range(1, width + 1)])
    _fill_merged(sheet, parser.merged_cells.mergeCell if parser.merged_cells else [])
    return sheet


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    # A spreadsheet keeps 15 digits; the rest is the noise of binary fractions.
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    return digits.zfill(len(cell.number_format)) if re.fullmatch("0+", cell.number_format) else digits


def _fill_merged(sheet: Sheet, ranges: list[Any]) -> None:
    """Each cell of a merged range has the value that the person sees across it."""
    last_row, filled = max(sheet.rows, default=0), 0
    for merged in ranges:
        left, top, right, bottom = merged.bounds
        if len(first := sheet.rows.get(top, [])) < left:
            continue
        right, bottom = min(right, MOST_COLUMNS), min(bottom, last_row)
        filled += (right - left + 1) * (bottom - top + 1)
        if filled > MOST_MERGED_CELLS:
            raise BadTable(_("Too many cells are merged. Unmerge them and save the file again."))
        for number in range(top, bottom + 1):
            if cells := sheet.rows.get(number):
                cells.extend([""] * (right - len(cells)))
                cells[left - 1 : right] = [first[left - 1]] * (right - left + 1)
