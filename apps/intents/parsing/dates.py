"""Decides which of the days in a message starts the trip and which ends it."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum

from .day_phrases import RANGE_LINK, DayPhrase, find_day_phrases
from .days import CalendarDay, Day, DayOfMonth, Period, Weekday, add_days
from .numerals import CARDINAL, NUMBER, NUMBER_START, to_int
from .text import CLAUSE_MARKS, CONTEXT, DATE, Span, ending, mask, preceded_by, words

# 回 and 返 as "go back", and not as in 回访, 返修 or 往返.
GO_BACK = "(?<![来往退撤收巡召驳])(?:回(?![访复顾款收答应馈购避头族])|返(?![修工利现]))"

_HALF_A_YEAR = 183
_IN_CLAUSE = f"[^{CLAUSE_MARKS}]"
_MOVED_TO = "(?:改|调整?|换|推迟|推|提前|挪)[到成为至在]"
_RETURN_LABEL = "(?:[返回]程|返回|结束|退房|离店)(?:日期|时间|日)?[是为在定:]{0,2}"

_RETURN_BEFORE = ending(
    f"{_RETURN_LABEL}(?:{_MOVED_TO})?|(?:[住待呆留直]|延长?|截止)[到至]|"
    + words("until|till|til|through|thru|(?:ends?|ending|check(?:ing)?[- ]?out)(?: date)?(?: on)?")
    + ":?|"
    # A "return ticket to Beijing" is a round trip, and its date is the day out.
    + words("back|home|return(?:s|ing)?(?! (?:ticket|trip|flight)s? (?:to|from))")
    + "(?::? (?:on|by|is|the|of|date|flight|train|late|early|morning|afternoon|evening"
    + "|(?:to|from|in)(?: (?!leav|depart|start|and )[a-z']{1,15}){1,3})){0,4}:?"
)
_RETURN_AFTER = re.compile(
    f"(?:(?!出发|[去往赴到]){_IN_CLAUSE}){{0,12}}?(?:{GO_BACK}|退房|离店)| ?结束"
    f"| (?:return|back)(?= ?(?:[.{CLAUSE_MARKS}]|\\Z))"
)
_LABEL_OF_NEXT = ending(f"{_RETURN_LABEL}|" + words("back|return"))
_RANGE_BEFORE = ending(RANGE_LINK)
_LISTED = re.compile(" ?(?:和|、|and) ?")
_LEAVING_AFTER = re.compile(" ?离开")
_MOVED_BEFORE = ending(_MOVED_TO)
_DEPARTURE_BEFORE = ending(
    "(?:出发|开始|入住|去程)(?:日期|时间)?[是为:]{0,2}|从|"
    + words("from|leav(?:e|ing)|depart(?:s|ing|ure)?|start(?:s|ing)?|check(?:ing)?[- ]?in|fly(?:ing)?|go(?:ing)?")
    + "(?: [a-z']{1,15}){0,3}:?"
)
_DEPARTURE_AFTER = re.compile(f"{_IN_CLAUSE}{{0,10}}?(?:出发|出差|入住|动身|启程|前往|[去飞走赴到])")
_ATTRIBUTIVE = re.compile("的|'s(?![a-z])")
_APPOSITION = re.compile(r"| ?\(")

_LENGTH = re.compile(
    f"{NUMBER_START}(?<![0-9]-)(?<![每前近过元块/])(?P<count>{NUMBER}) ?"
    "(?P<unit>天(?![津气])|日|个?晚上?|夜|宿|周(?!年)|个?(?:星期|礼拜))(?![之以]?[前内](?!往)|多少|[0-9]{3})|"
    + words(
        f"(?<![0-9][-.])(?<!within )(?<!last )(?<!past )(?P<count_en>[0-9]{{1,2}}|{CARDINAL}|(?<=for )a|(?<=stay )a)"
        "[- ](?P<unit_en>day|night|week)s?(?! (?:before|ahead|in advance|ago))"
    )
)
_SAME_DAY = re.compile(
    "当[天日晚](?:就|晚上)?(?:往返|来回|返回|返程|回来|回(?!访))|半天|"
    + words("(?:the )?same[- ]day|day[- ]trip|for the day")
)
_OVERNIGHT = re.compile(words("overnight(?! (?:train|flight))"))
_INTRODUCES_LENGTH = ending("为期|的|" + words("an?|the"))


class _Role(IntEnum):
    """Of the days that are no return, the one with the highest role starts the trip."""

    RETURN = 0
    MENTIONED = 1
    DEPARTURE = 2
    MOVED_TO = 3


@dataclass(frozen=True)
class Dates:
    start: date | None
    end: date | None
    spans: list[Span]


def read_dates(text: str, today: date) -> Dates:
    found = find_day_phrases(text)
    phrases = _merge_appositions(text, [phrase for phrase in found if not isinstance(phrase.day, Period)], today)
    periods = [phrase.day for phrase in found if isinstance(phrase.day, Period)]
    spans = [Span(p.start, p.end, bool(_ATTRIBUTIVE.match(text, p.end))) for p in found]
    nights, length_spans = _read_length(mask(text, spans, DATE))

    days = [(_role(text, phrases, index), phrase.day) for index, phrase in enumerate(phrases)]
    outward = max((entry for entry in days if entry[0] != _Role.RETURN), key=lambda entry: entry[0], default=None)
    back = next((day for role, day in days if role == _Role.RETURN), None)
    start = _within(_with_year_of(outward[1], back), periods).resolve(today, today) if outward else None
    if back is not None:
        end = _resolve_return(back, today, start) if start else _within(back, periods).resolve(today, today)
    else:
        end = add_days(start, nights) if start and nights is not None else None
    return Dates(start, end, spans + length_spans)


def _merge_appositions(text: str, phrases: list[DayPhrase], today: date) -> list[DayPhrase]:
    """3月15日(周一) and "Monday, March 15" are one day each, and the date outranks the weekday."""
    merged: list[DayPhrase] = []
    for phrase in phrases:
        if merged and _is_apposition(text, merged[-1], phrase, today):
            first = merged.pop()
            end = phrase.end + text.startswith(")", phrase.end)
            merged.append(DayPhrase(first.start, end, first.day if isinstance(phrase.day, Weekday) else phrase.day))
        else:
            merged.append(phrase)
    return merged


def _is_apposition(text: str, first: DayPhrase, second: DayPhrase, today: date) -> bool:
    if isinstance(first.day, Weekday) == isinstance(second.day, Weekday):
        return False
    gap = text[first.end : second.start]
    if _APPOSITION.fullmatch(gap):
        return True
    if isinstance(first.day, Weekday):
        return gap in (" ", ", ") and text[first.start].isascii()
    # After a space, a weekday that disagrees is another day: 3月15日 周五回.
    day = first.day.resolve(today, today)
    return gap == " " and day is not None and second.day.resolve(today, day) == day


def _role(text: str, phrases: list[DayPhrase], index: int) -> _Role:
    """Cues count only as far as the neighbouring days, as Chinese often has no commas between them."""
    phrase = phrases[index]
    lower = phrases[index - 1].end if index else 0
    upper = min(len(text), phrase.end + CONTEXT)
    if index + 1 < len(phrases):
        following = phrases[index + 1].start
        label = preceded_by(_LABEL_OF_NEXT, text, following, phrase.end)
        upper = min(upper, label.start() if label else following)

    if preceded_by(_RETURN_BEFORE, text, phrase.start, lower) or _RETURN_AFTER.match(text, phrase.end, upper):
        return _Role.RETURN
    if preceded_by(_MOVED_BEFORE, text, phrase.start, lower):
        return _Role.MOVED_TO
    if index and (
        preceded_by(_RANGE_BEFORE, text, phrase.start, lower)
        or _LISTED.fullmatch(text, lower, phrase.start)
        or (text[lower : phrase.start] == " " and isinstance(phrase.day, CalendarDay))
        or _LEAVING_AFTER.match(text, phrase.end)
    ):
        return _Role.RETURN
    if preceded_by(_DEPARTURE_BEFORE, text, phrase.start, lower) or _DEPARTURE_AFTER.match(text, phrase.end, upper):
        return _Role.DEPARTURE
    return _Role.MENTIONED


def _within(day: Day, periods: list[Period]) -> Day:
    """下周去北京，周三出发 leaves on Wednesday of next week."""
    for period in periods:
        if isinstance(day, Weekday) and day.weeks is None:
            day = replace(day, weeks=period.weeks)
        elif isinstance(day, DayOfMonth) and day.months is None:
            day = replace(day, months=period.months)
    return day


def _with_year_of(day: Day, back: Day | None) -> Day:
    """In "March 15 to March 18, 2028" one year serves both days."""
    if not (isinstance(day, CalendarDay) and isinstance(back, CalendarDay)) or day.year or day.years is not None:
        return day
    return replace(day, year=back.year - (day.month - back.month > 6)) if back.year else day


def _resolve_return(day: Day, today: date, start: date) -> date | None:
    if isinstance(day, CalendarDay) and day.year is None and day.years is None:
        # Shortly before the start is a slip for the form to refuse; long before it is the turn of the year.
        same_year = replace(day, year=start.year).resolve(today, start)
        if same_year and (start - same_year).days < _HALF_A_YEAR:
            return same_year
        return replace(day, year=start.year + (day.month < start.month)).resolve(today, start)
    return day.resolve(today, start)


def _read_length(text: str) -> tuple[int | None, list[Span]]:
    """The nights away, by the first length of stay in the text, and the spans of all of them."""
    lengths = []
    for match in _LENGTH.finditer(text):
        count, unit = to_int(match["count"] or match["count_en"]), match["unit"] or match["unit_en"]
        if unit in ("天", "日", "day"):
            lengths.append((match, count - 1))
        elif unit.endswith(("周", "星期", "礼拜", "week")):
            lengths.append((match, 7 * count - 1))
        else:
            lengths.append((match, count))
    lengths += [(match, 0) for match in _SAME_DAY.finditer(text)]
    lengths += [(match, 1) for match in _OVERNIGHT.finditer(text)]
    spans = [Span(match.start(), match.end(), _describes_purpose(text, match)) for match, _ in lengths]
    return next((nights for _, nights in lengths if nights >= 0), None), spans


def _describes_purpose(text: str, length: re.Match[str]) -> bool:
    """参加三天的培训, "attend a two-day workshop"."""
    return bool(_ATTRIBUTIVE.match(text, length.end()) or preceded_by(_INTRODUCES_LENGTH, text, length.start()))
