"""Keeps a spreadsheet from running a cell, in a way that the reader can undo."""

import re

_SIGN = r"['\s]*[-=+@＝＋－＠]"
_RISKY = re.compile(_SIGN)
_GUARDED = re.compile(f"'{_SIGN}")


def guarded(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def is_guarded(text: str) -> bool:
    return bool(_GUARDED.match(text))


def unguarded(text: str) -> str:
    return text[1:] if is_guarded(text) else text
