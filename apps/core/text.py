import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(value: object) -> bool:
    """Of text, or anything read from JSON. PostgreSQL holds neither a NUL nor half of a surrogate pair."""
    if isinstance(value, dict):
        return is_storable([*value, *value.values()])
    if isinstance(value, list):
        return all(map(is_storable, value))
    return not (isinstance(value, str) and _UNSTORABLE.search(value))


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
