import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from apps.core.tables.headings import JOINT, Column, Headings
from apps.core.tables.reader import Table
from apps.core.tables.values import is_nothing, read_amount
from apps.policy.models import TERMS, Standard
from apps.policy.tables.grades import Grades
from apps.policy.tables.places import Places

# From the widest to the narrowest.
PLACE_COLUMNS = ("province", "place", "cities")

_LABELS = {"place": gettext_lazy("place"), "cities": gettext_lazy("cities"), "season": gettext_lazy("season")}
_ALIASES = {
    "entity": "法人 主体 公司 公司名称 所属公司 company",
    "grade": "级别 职等 职务 职位 岗位 人员类别 人员级别 员工级别 员工职级 适用职级 职级范围 "
    "grades level rank band joblevel",
    "province": "省 省市 省区市 省级行政区",
    "place": "地点 区域 目的地 出差地区 出差地点 适用地区 城市类别 城市等级 城市级别 城市分类 地区类别 城市分级 "
    "region location destination tier citytier",
    "cities": "市 范围 适用城市 出差城市 包含城市 适用范围 城市名称 city area areas",
    "season": "季节 旺季期间 旺季时间 旺季月份 期间 period peakseason months",
    "effective_from": "生效时间 生效日 开始日期 起始日期 执行日期 from start startdate validfrom effectivedate",
    "effective_to": "失效日期 结束日期 有效期至 to until end enddate validto validuntil",
    "hotel_cap": "住宿上限 住宿 住宿费 住宿标准 住宿限额 住宿费标准 住宿费上限 住宿费限额 "
    "酒店 酒店上限 酒店标准 酒店限额 hotel lodging cap hotellimit lodgingcap nightlycap",
    "hotel_breach": "超标处理",
    "flight_cabin": "舱位 飞机 机票 飞机舱位 机票舱位 舱位等级 机票标准 航班 "
    "cabin flight flights air airfare airtravel cabinclass flightclass",
    "train_class": "席别 火车 高铁 座席 坐席 火车席别 火车座席 高铁座席 火车标准 动车 高铁动车 火车票 "
    "train trains rail railway railclass",
    "meal_allowance": "餐补 餐费 伙食补助 伙食补助费 伙食补贴 伙食费 餐费补助 餐费补贴 餐饮补助 餐饮补贴 误餐费 "
    "误餐补助 meal meals perdiem",
    "transport_allowance": "交补 交通补助 交通补贴 市内交通 市内交通费 市内交通补助 市内交通补贴 交通费补助 "
    "localtransport",
    "advance_days": "提前天数 提前预订 提前预订天数",
}
_UNIT = re.compile(r"[(（\[【][^)）\]】]*(?:元|¥|晚|天|(?i:cny|rmb|yuan|night))[^)）\]】]*[)）\]】]|/\s*[元天晚人].*")
_GAPS = " _:：·›()（）-"
# A column of numbers with one of these in its heading is no grade's.
_NOT_A_GRADE = re.compile(
    r"(?i)[费补价额号码年季数率#›]|标准|上限|比例|\b(?:no|id|code|year|row|rate|price|cap|days|peak)\b|allow"
)
# One of these is a place's, even if we do not know the place.
_SOME_PLACES = re.compile(r"(?i).+(?:地区|城市|区域|cities)|tier ?\d")
# The column of one term for one grade is named `hotel_cap:P5`, and for one place `hotel_cap@北京`.
FOR_GRADE, FOR_PLACE = ":", "@"


def term_and_subject(name: str) -> tuple[str, str, str]:
    """The term, FOR_GRADE or FOR_PLACE, and the grade or the place. All are empty for any other column."""
    found = re.fullmatch(rf"(\w+)([{FOR_GRADE}{FOR_PLACE}])\s*(\S.*?)\s*", name)
    return (found[1], found[2], found[3]) if found and found[1] in TERMS else ("", "", "")


def split_columns(names: Iterable[str], mark: str) -> dict[str, dict[str, str]]:
    """For each grade, or each place, that has columns of its own: their names by their terms."""
    split: dict[str, dict[str, str]] = {}
    for name in names:
        term, own_mark, subject = term_and_subject(name)
        if own_mark == mark:
            split.setdefault(subject, {})[term] = name
    return split


def columns() -> list[Column]:
    return [
        _column("entity", help=_("Leave empty for all of them.")),
        _column("grade", required=True, help=_("P5, P4-P6, P7及以上 or a list. Or give each grade a column of caps.")),
        _column("province", help=_("For a table that gives it apart from the place.")),
        _column(
            "place",
            required=True,
            help=_("Cities, provinces or tiers, or 其他 for everywhere else. Or give each place a column of caps."),
        ),
        _column("cities", help=_("Those meant within the place. 全市 is the city, and 全省 the province.")),
        _column("season", help=_("Such as 7-9月, Oct-Apr or 12/20~02/10.")),
        _column("effective_from", help=_("Today, if it is empty.")),
        _column("effective_to"),
        *map(_column, TERMS),
    ]


def _column(name: str, *, required: bool = False, help: str = "") -> Column:
    aliases = _ALIASES.get(name, "").split()
    if name in _LABELS:
        return Column(name, _LABELS[name], aliases, required, help)
    field: Any = Standard._meta.get_field(name)
    return Column(name, field.verbose_name, aliases, required, help, dict(field.flatchoices))


class StandardHeadings(Headings):
    def __init__(self, mapping: Mapping[str, str]) -> None:
        super().__init__(columns(), mapping)
        self.grades, self.places = Grades(), Places()

    def varying_name(self, heading: str) -> str | None:
        if (parts := term_and_subject(heading))[0]:
            return "".join(parts)
        text = _UNIT.sub("", heading).strip().removesuffix(JOINT.strip()).strip()
        if self.grades.is_plainly_one(text):
            return f"hotel_cap{FOR_GRADE}{text}"
        for term, subject in self._term_and_rest(text):
            if self.grades.is_plainly_one(subject):
                return f"{term}{FOR_GRADE}{subject}"
            # Alone, 其他 may as well be the other grades.
            if not self.exact_name(text) and subject not in {"其他", "other"} and self._is_a_place(subject):
                return f"{term}{FOR_PLACE}{subject}"
        if not _NOT_A_GRADE.search(text) and self.grades.code_beside_title(text):
            return f"hotel_cap{FOR_GRADE}{text}"
        return None

    def label_of(self, name: str) -> StrOrPromise:
        term, _mark, subject = term_and_subject(name)
        return f"{super().label_of(term)}: {subject}" if term else super().label_of(name)

    def missing(self, names: Collection[str]) -> list[Column]:
        by_grade, by_place = split_columns(names, FOR_GRADE), split_columns(names, FOR_PLACE)
        has = {
            "grade": "grade" in names or by_grade,
            "place": set(PLACE_COLUMNS) & set(names) or by_place,
            "hotel_cap": set(TERMS) & set(names) or by_grade or by_place,
        }
        return [column for column in self.columns if not has.get(column.name, True)]

    def guesses(self, table: Table) -> dict[str, str]:
        """With no column for the grade, or none for the place, a column of amounts is the caps of its heading."""
        has_place = bool(set(PLACE_COLUMNS) & set(table.positions))
        if "hotel_cap" in table.positions or has_place == ("grade" in table.positions):
            return {}
        found = {}
        for heading, values in table.unknown.items():
            top, joint, bottom = heading.partition(JOINT)
            subject = _UNIT.sub("", bottom if joint and self.fixed_name(top) == "hotel_cap" else heading).strip()
            fits = not _NOT_A_GRADE.search(subject) if has_place else self._is_a_place(subject)
            if subject and fits and 2 * sum(map(_is_amount, values)) > len(values):
                found[heading] = f"hotel_cap{FOR_GRADE if has_place else FOR_PLACE}{subject}"
        return found

    def _term_and_rest(self, text: str) -> list[tuple[str, str]]:
        """The ways to read 住宿上限（P5）, P5 餐补, or one above the other. The longest name of a term comes first."""
        found = [
            (str(term), rest.strip(_GAPS))
            for cut in range(1, min(len(text), 40))
            for name, rest in ((text[:cut], text[cut:]), (text[cut:], text[:cut]))
            if (term := self.exact_name(name)) in TERMS
        ]
        return sorted(found, key=lambda pair: len(pair[1]))

    def _is_a_place(self, text: str) -> bool:
        return bool(_SOME_PLACES.fullmatch(text) or (text and self.places.read(text, "").places))


class LenientHeadings(StandardHeadings):
    """Enough to find a table whose other headings are still to be guessed."""

    def missing(self, names: Collection[str]) -> list[Column]:
        return [] if {"grade", *PLACE_COLUMNS} & set(names) else super().missing(names)


def _is_amount(text: str) -> bool:
    with suppress(ValidationError):
        return is_nothing(text) or read_amount(text) >= 0
    return False
