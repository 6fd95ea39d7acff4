"""Reads PDF, which has only letters and their places: lines, paragraphs, headings and tables are inferred."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from apps.knowledge.reading.blocks import (
    MOST_CHARACTERS,
    MOST_PAGES,
    Block,
    Content,
    Problem,
    Unreadable,
    joined,
    table,
    tidy,
)
from apps.knowledge.reading.numbering import clause_label, ends_sentence, is_numbered, numbered_level

SECONDS = 60
# Of a page's height: where headers and footers are.
MARGIN = 0.1
HEADING_SIZE = 1.12
# In font sizes.
TALLEST_CELL = 8
# A scanner's stamp or a page number is not a page's text.
FEWEST_LETTERS = 30

_PAGE_NUMBER = re.compile(r"[-—–\s]*(?:第|page)? ?#(?: ?(?:页|/|of|，|,|共|#))*[-—–\s]*", re.IGNORECASE)
_CONTENTS_ENTRY = re.compile(r"[.…·]{6} ?\d+$")


@dataclass(frozen=True)
class Run:
    """Text on one baseline, or a cell of several lines, whose `y` is that of the last."""

    text: str
    left: float
    right: float
    y: float
    size: float

    def followed_by(self, other: "Run") -> "Run":
        text = joined(self.text, other.text)
        return Run(text, min(self.left, other.left), max(self.right, other.right), other.y, self.size)


def read_pdf(data: bytes) -> Content:
    pages = _extract(data)
    running = _running_text(pages)
    runs = [_body(page, running) for page in pages]
    pictures = [
        index + 1
        for index, page in enumerate(pages)
        if page["has_picture"] and sum(len(run.text) for run in runs[index]) < FEWEST_LETTERS
    ]
    if len(pictures) == len(pages):
        return Content([], pictures)
    levels = _heading_levels([run for page in runs for run in page])
    blocks: list[Block] = []
    for number, page in enumerate(runs, start=1):
        blocks += _continued(blocks, list(_blocks(_rows(page), levels, number)))
    return Content([block for block in blocks if not _CONTENTS_ENTRY.search(block.text)], pictures)


def _extract(data: bytes) -> list[dict[str, Any]]:
    command = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("pdf_runs.py")),
        str(MOST_PAGES),
        str(MOST_CHARACTERS),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(command, input=data, env=environment, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise Unreadable(Problem.TOO_COSTLY) from error
    if done.returncode:
        raise Unreadable(Problem.DAMAGED if b"PdfiumError" in done.stderr else Problem.TOO_COSTLY)
    reply = json.loads(done.stdout)
    if "problem" in reply:
        raise Unreadable(Problem(reply["problem"]))
    return list(reply["pages"])


def _margin_text(run: dict[str, Any], page: dict[str, Any]) -> str:
    is_in_margin = not MARGIN < run["y"] / (page["height"] or 1) < 1 - MARGIN
    return re.sub(r"\d+", "#", tidy(run["text"])) if is_in_margin else ""


def _running_text(pages: list[dict[str, Any]]) -> set[tuple[str, int]]:
    """Headers and footers: what stands at one height in the margin of most pages."""
    seen = Counter(each for page in pages for each in {(_margin_text(r, page), round(r["y"])) for r in page["runs"]})
    return {each for each, count in seen.items() if each[0] and count > max(1, len(pages) / 2)}


def _body(page: dict[str, Any], running: set[tuple[str, int]]) -> list[Run]:
    on_baseline = Counter(round(run["y"]) for run in page["runs"])
    runs = []
    for run in page["runs"]:
        text, y = _margin_text(run, page), round(run["y"])
        is_furniture = (text, y) in running or (_PAGE_NUMBER.fullmatch(text) and on_baseline[y] == 1)
        # A table's row can reach into the margin, and its header is repeated on every page.
        if tidy(run["text"]) and not (is_furniture and on_baseline[y] < 3):
            runs.append(Run(**{**run, "text": tidy(run["text"])}))
    return runs


def _heading_levels(runs: list[Run]) -> dict[float, int]:
    letters: Counter[float] = Counter()
    for run in runs:
        letters[run.size] += len(run.text)
    # Small print in tables can outweigh the body, so the body is the largest size that has a fair share.
    body = max((size for size, count in letters.items() if count >= max(letters.values()) / 3), default=0)
    larger = sorted((size for size in letters if size >= HEADING_SIZE * body), reverse=True)
    return {size: min(level, 9) for level, size in enumerate(larger, start=1)}


def _rows(runs: list[Run]) -> list[list[Run]]:
    """Each is a line, or the cells of a table's row. A PDF draws a row cell by cell, each from top to bottom."""
    rows: list[list[Run]] = []
    for run in runs:
        row = rows[-1] if rows else []
        rise = (run.y - row[-1].y) / run.size if row else 0
        if row and run.left >= row[-1].right and -TALLEST_CELL / 2 < rise < TALLEST_CELL:
            if len(row) == 1 and abs(rise) < 0.5 and _is_label(row[0].text):
                row[0] = replace(row[0], text=f"{row[0].text} {run.text}", right=run.right)
                continue
            for _ in range(_earlier_lines_of_cell(rows, run) if len(row) == 1 else 0):
                row[0] = rows.pop(-2)[0].followed_by(row[0])
            row.append(run)
        elif len(row) > 1 and run.left >= row[-2].right and -1.8 < rise < 0:
            row[-1] = row[-1].followed_by(run)
        else:
            rows.append([run])
    return rows


def _is_label(text: str) -> bool:
    return len(text) <= 8 and " " not in text and is_numbered(f"{text} X")


def _earlier_lines_of_cell(rows: list[list[Run]], beside: Run) -> int:
    """A row's first cell looks like plain lines until the second appears beside it."""
    lines = [rows[-1][0]]
    for above in reversed(rows[-TALLEST_CELL:-1]):
        if len(above) > 1:  # They are inside a table.
            return len(lines) - 1
        if above[0].right > beside.left or not 0 < above[0].y - lines[-1].y < 1.8 * beside.size:
            break
        lines.append(above[0])
    return sum(line.y < beside.y + 0.9 * line.size for line in lines[1:])


def _blocks(rows: list[list[Run]], levels: dict[float, int], page: int) -> Iterator[Block]:
    edge = max((row[-1].right for row in rows), default=0)
    for is_table, group in groupby(rows, key=lambda row: len(row) > 1):
        if is_table:
            yield from table(_in_columns(list(group)), page)
        else:
            for paragraph in _paragraphs([row[0] for row in group], edge):
                level = 0 if paragraph.text.endswith(("。", ".")) else levels.get(paragraph.size, 0)
                yield Block(paragraph.text, level=level, page=page)


def _in_columns(rows: list[list[Run]]) -> list[list[str]]:
    """An empty cell leaves no trace, so the cells of a short row go under the nearest ones of a full row."""
    full = max(rows, key=len)
    texts = [[""] * len(full) for _ in rows]
    for row, cells in zip(rows, texts, strict=True):
        for place, cell in enumerate(row):
            if len(row) < len(full):
                overlaps = [min(cell.right, other.right) - max(cell.left, other.left) for other in full]
                place = overlaps.index(max(overlaps))
            cells[place] = joined(cells[place], cell.text)
    return texts


def _paragraphs(lines: list[Run], edge: float) -> Iterator[Run]:
    paragraph = previous = lines[0]
    for line in lines[1:]:
        is_full = edge - previous.right < max(3 * line.size, (edge - previous.left) / 7)
        is_next = line.size == previous.size and 0 < previous.y - line.y < 2.6 * line.size
        is_set_off = is_numbered(line.text) or line.left > previous.left + line.size
        is_next_item = is_numbered(line.text) and is_numbered(paragraph.text) and line.left == paragraph.left
        opens = (ends_sentence(previous.text) and is_set_off) or is_next_item or _opens_section(line.text)
        if is_full and is_next and not opens and not numbered_level(previous.text):
            paragraph = paragraph.followed_by(line)
        else:
            yield paragraph
            paragraph = line
        previous = line
    yield paragraph


def _opens_section(text: str) -> bool:
    """A line can also begin with 第五条 in the middle of a sentence, but then no space follows."""
    label = clause_label(text)
    return bool(numbered_level(text) or (label and text.startswith(f"{label} ")))


def _continued(earlier: list[Block], page: list[Block]) -> list[Block]:
    """A sentence that runs over the page is finished on the earlier one, and a table gets its header again."""
    if not earlier or not page:
        return page
    last, first = earlier[-1], page[0]
    if last.rows and first.rows and len(last.rows[0]) == len(first.rows[0]) and last.rows[0] != first.rows[0]:
        return [replace(first, rows=[last.rows[0], *first.rows]), *page[1:]]
    is_cut = len(last.text) > FEWEST_LETTERS and not last.level and not ends_sentence(last.text)
    if is_cut and first.text and not first.level and not is_numbered(first.text):
        earlier[-1] = replace(last, text=joined(last.text, first.text))
        return page[1:]
    return page
