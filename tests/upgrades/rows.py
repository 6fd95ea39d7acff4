"""The values in a release's dump, and whether an upgraded database still has each of them."""

import json
import re
from contextlib import suppress

from cryptography.fernet import InvalidToken

COPY = re.compile(r"^COPY public\.(\w+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", re.MULTILINE | re.DOTALL)

# What migrations have moved or rewritten on purpose. For a table and column of an older release, a query that gives
# each row's key and its old value, from wherever that is kept now.
MOVED = {}


def lost_values(dump, database, cipher):
    """A line for each value that is no longer what the release stored."""
    database.execute("SET TIME ZONE 'UTC'")
    for table, names, text in COPY.findall(dump):
        columns, rows = names.split(", "), [line.split("\t") for line in text.split("\n")[:-1]]
        key = re.search(rf"ONLY public\.{table}\n +ADD CONSTRAINT \w+ PRIMARY KEY \((.*?)\)", dump)[1]
        for index, column in enumerate(columns if rows else []):
            now = _column(database, MOVED.get((table, column), f"SELECT {key}, {column} FROM {table}"))
            for row in rows:
                old, new = row[index], now.get(row_key := row[columns.index(key)])
                if not _is_kept(old, new, cipher):
                    yield f"{table}.{column} of row {row_key}: {old!r} is now {new!r}"


def _column(database, query):
    with database.cursor() as cursor, cursor.copy(f"COPY ({query}) TO STDOUT") as copy:
        return dict(bytes(line).decode().removesuffix("\n").split("\t") for line in copy)


def _is_kept(old, new, cipher):
    """A secret may have been encrypted again, and a JSON object may have gained keys."""
    if new is None or old == new:
        return old == new
    with suppress(InvalidToken, ValueError):
        return cipher.decrypt(old) == cipher.decrypt(new)
    with suppress(ValueError):
        return _is_within(*(json.loads(text.replace("\\\\", "\\")) for text in (old, new)))
    return False


def _is_within(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_is_within, old, new))
    return old == new
