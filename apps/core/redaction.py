"""Keep personal numbers and keys out of transcripts, model requests and logs."""

import re
from collections.abc import Callable

MASK = "[•••]"

_NOT_AFTER, _NOT_BEFORE = r"(?<![\dA-Za-z])", r"(?![\dA-Za-z])"
# A keyword may run straight into its number, as in "ID110101…", so these only refuse further digits.
_GAP = r"[ .\u3000-]?"
_RESIDENT_ID = rf"(?<!\d)\d{{6}}{_GAP}(?:19|20|１９|２０)\d\d{_GAP}\d\d{_GAP}\d\d{_GAP}\d{{3}}[\dXxＸｘ](?!\d)"
_OLD_RESIDENT_ID = r"(?<!\d)[1-8]\d{7}(?:0[1-9]|1[0-2])[0-3]\d{4}(?!\d)"
_MOBILE = rf"(?<!\d)(?<!\d\.)(?:\+?86{_GAP})?[(（]?[1１][3-9３-９]\d[)）]?{_GAP}\d{{4}}{_GAP}\d{{4}}(?!\d)"
_LANDLINE = _NOT_AFTER + r"(?:0\d{2,3}[ -]\d{3,4}[ -]?\d{4}|\(0\d{2,3}\) ?\d{7,8})" + _NOT_BEFORE
_INTERNATIONAL = r"\+\d{1,3}[ -]?(?:\(\d{1,4}\)[ -]?)?\d(?:[ -]?\d){6,11}(?!\d)"
# Passports and the permits for Hong Kong and Macao. A train or flight number has at most four digits.
_TRAVEL_DOCUMENT = _NOT_AFTER + r"(?:[EGCHMWDSPegc]\d{8}|[ECDSPec][A-Za-z]\d{7})" + _NOT_BEFORE
_KEY = _NOT_AFTER + r"(?:sk|pk|ak|key|gogo)[-_][A-Za-z0-9_-]{20,}"
_NAMED = (
    r"(?i:护照|身份证|证件|证号|账户|帐户|电话|手机|通行证|银行卡|卡号|账号|帐号"
    r"|passport|id number|card number|account|phone)"
    r"(?i:[号码是为：:#\s]|number|no\.|is){0,12}(?P<named>[A-Za-z]{0,2}(?!\d{4}-\d\d-)\d(?:[ \u3000-]?\d){5,22}[Xx]?)"
)
_SECRET = re.compile(
    "|".join([_RESIDENT_ID, _OLD_RESIDENT_ID, _INTERNATIONAL, _MOBILE, _LANDLINE, _TRAVEL_DOCUMENT, _KEY])
)
_NAMED_SECRET = re.compile(_NAMED)
# A supplier's key has no known prefix, so it is known by the word before it.
_NAMED_KEY = re.compile(
    r"(?i:密钥|秘钥|api[ _]?key|(?<![a-z_])key(?![a-z]))(?i:[是为：:=\s]|is){0,8}"
    r"(?P<named>[A-Za-z0-9][A-Za-z0-9_-]{19,})"
)
_CARD = re.compile(r"(?<!\d)(?:\d{15,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]?\d{1,3})?)(?!\d)")
_MIGHT_HOLD_ONE = re.compile(r"\d[\d ().\u3000-]{4}\d|[A-Za-z0-9_-]{20}")


def redact(text: str) -> str:
    """Mask ID and passport numbers, phone numbers, bank cards and API keys. Everything outbound passes through here."""
    if not _MIGHT_HOLD_ONE.search(text):
        return text
    steps: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
        (_NAMED_SECRET, lambda found: found[0].removesuffix(found["named"]) + MASK),
        (_NAMED_KEY, lambda found: found[0].removesuffix(found["named"]) + MASK),
        (_CARD, lambda found: MASK if passes_luhn(found[0]) else found[0]),
        (_SECRET, lambda found: MASK),
    ]
    for pattern, replacement in steps:
        text = pattern.sub(replacement, text)
    return text


def mask_typed(text: str) -> str:
    """For a purpose, a reason or a file's name, as it comes in."""
    return redact(text)


def passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[0::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
