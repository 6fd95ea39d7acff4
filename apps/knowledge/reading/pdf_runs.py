"""A program: a PDF on standard input, and its runs of text, with their places, as JSON on standard output.

It runs apart because PDFium is not thread-safe, and because a small PDF can unpack to gigabytes.
"""

import ctypes
import json
import math
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

MOST_MEMORY = 2**30
# In font sizes. A wider gap is between two cells.
CELL_GAP = 0.75


def read(data: bytes, most_pages: int, most_characters: int) -> dict[str, Any]:
    from apps.core.pdfium import pdfium

    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        return {"problem": "locked" if "password" in str(error).lower() else "damaged"}
    pages, characters = [], 0
    for page in document:
        text = page.get_textpage()
        characters += text.count_chars()
        if len(document) > most_pages or characters > 2 * most_characters:
            return {"problem": "too_long"}
        has_picture = any(page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
        pages.append({"height": page.get_height(), "runs": list(_runs(text, pdfium.raw)), "has_picture": has_picture})
        page.close()
    return {"pages": pages}


def _runs(text: Any, raw: Any) -> Iterator[dict[str, Any]]:
    run: dict[str, Any] = {}
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        letter = "-" if code == 2 else chr(min(code, sys.maxunicode))  # 2 is a hyphen at the end of a line.
        if letter.isspace() or not code:
            if run and not run["text"].endswith(" "):
                run["text"] += " "
                if code and not raw.FPDFText_IsGenerated(text, index):  # PDFium makes one up for any gap.
                    run["right"] = max(run["right"], text.get_charbox(index, loose=True)[2])
            continue
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        left, _, right, _ = text.get_charbox(index, loose=True)
        if run and abs(y.value - run["y"]) < run["size"] / 2 and -1.5 < (left - run["right"]) / run["size"] < CELL_GAP:
            run.update(text=run["text"] + letter, right=right)
            continue
        if run:
            yield run
        raw.FPDFText_GetMatrix(text, index, matrix)
        size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
        run = {"text": letter, "left": left, "right": right, "y": y.value, "size": max(1, round(abs(size), 1))}
    if run:
        yield run


if __name__ == "__main__":
    sys.modules["numpy"] = None  # type: ignore[assignment]  # Optional for pypdfium2, and it reserves much memory.
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    json.dump(read(sys.stdin.buffer.read(), int(sys.argv[1]), int(sys.argv[2])), sys.stdout)
