"""Score the date parser on FOLDER/dates.jsonl: days and ranges from the Recognizers-Text specifications."""

import argparse
import json
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from apps.intents.parsing import Gazetteer, parse_slots

RULE = """\
The parser gets the whole text, with the row's reference day as today.
A range is right when both the start and the inclusive end are equal to the row's.
A single day is right when it is the only day that the parser gives, as the start, the end or both.
A row with no answer is not right. A row is past when it starts before its reference day."""


@dataclass(frozen=True)
class Result:
    language: str
    past: bool
    answered: bool
    right: bool


def score(row: dict[str, str]) -> Result:
    today = datetime.fromisoformat(row["reference"]).date()
    start, end = date.fromisoformat(row["start"]), date.fromisoformat(row["end"] or row["start"])
    slots = parse_slots(row["text"], today=today, gazetteer=Gazetteer({}))
    given = (slots.start_date, slots.end_date)
    right = set(given) - {None} == {start} if start == end else given == (start, end)
    return Result(row["lang"], past=start < today, answered=any(given), right=right)


def report(results: list[Result]) -> str:
    groups = {"all": results}
    for language in sorted({result.language for result in results}):
        groups[language] = [result for result in results if result.language == language]
    groups["future"] = [result for result in results if not result.past]
    groups["past"] = [result for result in results if result.past]
    lines = [f"{'':8}{'rows':>6}{'right':>7}{'wrong':>7}{'no answer':>11}"]
    for name, group in groups.items():
        right, answered = sum(result.right for result in group), sum(result.answered for result in group)
        lines.append(f"{name:8}{len(group):6}{right:7}{answered - right:7}{len(group) - answered:11}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.dates", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the folder that holds dates.jsonl")
    path = parser.parse_args().folder / "dates.jsonl"
    if not path.is_file():
        parser.error(f"{path} does not exist")
    lines = path.read_text(encoding="utf-8").splitlines()
    print(RULE, report([score(json.loads(line)) for line in lines if line.strip()]), sep="\n\n")


if __name__ == "__main__":
    main()
