"""The text of a file that does not say how it is encoded."""

import codecs
import re
from contextlib import suppress

import charset_normalizer
from django.utils.translation import gettext as _

from apps.core.tables.sheets import BadTable

# The mark of UTF-32 begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_SAMPLE = 64 * 1024


def is_text(content: bytes) -> bool:
    sample = content[:_SAMPLE]
    return bool(_unicode_form(content)) or len(_CONTROL.findall(sample)) <= len(sample) / 50


def decoded(content: bytes) -> str:
    encoding = _unicode_form(content) or _guessed(content)
    try:
        return content.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        message = _("Line %(line)s is damaged, or is not in UTF-8, UTF-16 or GBK. Save the file as XLSX or CSV UTF-8.")
        raise BadTable(message % {"line": line}) from error


def _unicode_form(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    # Half of each ASCII character in UTF-16 is a zero, and always the same half.
    sample = content[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) / 100, 2 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _guessed(content: bytes) -> str:
    """Most bytes are valid GB18030, so decoding alone proves little. The fallback, UTF-8, will refuse the file."""
    as_utf8 = content.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd")
    if len(_beyond_ascii(as_utf8)) >= 10 * damaged:
        return "utf-8"
    with suppress(UnicodeDecodeError):
        wide = _beyond_ascii(content.decode("gb18030"))
        if len(wide.encode("gb2312", "ignore")) / 2 >= 0.9 * len(wide):
            return "gb18030"
    # Excel in English: an accent or a curly quote here and there, never a run of them.
    if not re.search(rb"[\x80-\xff]{4}|(?:[\x80-\xff][\x40-\xff]){4}", content):
        return "cp1252"
    best = charset_normalizer.from_bytes(content, cp_isolation=["gb18030", "big5", "cp932", "cp949"]).best()
    return "gb18030" if best and best.encoding == "gb18030" else "utf-8"


def _beyond_ascii(text: str) -> str:
    return re.sub(r"[\x00-\x7f]+", "", text)
