"""The form of the text that every pattern in this package is written for.

Folding and masking keep the length, so a position found by a pattern is also a position in the user's own words.
Patterns repeat a bounded number of times and look at a bounded context, which keeps the time linear.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

# Masks for words already understood. They are control characters, which `tidy` removes from the input.
DATE = "\x01"
CITY = "\x02"

HAN = "[\u4e00-\u9fff]"
CLAUSE_MARKS = ",;!?。\n"
CONTEXT = 48

_VARIANTS = dict(zip("‐‑–—―−~〜‘’`從週號後個兩禮飛發點來", "--------'''从周号后个两礼飞发点来", strict=True))


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    # An embedded span may be part of the purpose (参加周四的会议), so it is dropped only from the edge of one.
    embedded: bool = False


def tidy(text: str) -> str:
    """Leaves one space or line break between words, and no invisible characters."""
    visible = re.sub("[\u200b-\u200f\ufeff]", "", unicodedata.normalize("NFC", text))
    return re.sub(r"[\s\x00-\x1f]+", lambda gap: "\n" if "\n" in gap[0] else " ", visible).strip()


def fold(text: str) -> str:
    """Lower case, half width, no accents and one kind of dash."""
    return "".join(map(_fold_character, text))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    base = unicodedata.normalize("NFKD", character)[0].lower()[0]
    return _VARIANTS.get(base, base)


def mask(text: str, spans: Iterable[Span], symbol: str) -> str:
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = symbol * (span.end - span.start)
    return "".join(characters)


def words(alternatives: str) -> str:
    """A pattern for whole English words. `\\b` will not do, as it sees no boundary beside a Chinese character."""
    return f"(?<![a-z0-9])(?:{alternatives})(?![a-z0-9])"


def ending(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern for `preceded_by`."""
    return re.compile(rf"(?:{pattern}) ?\Z")


def preceded_by(pattern: re.Pattern[str], text: str, position: int, limit: int = 0) -> re.Match[str] | None:
    return pattern.search(text, max(limit, position - CONTEXT), position)
