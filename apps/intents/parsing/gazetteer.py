"""Finds the names of cities in a text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .text import HAN, fold, tidy, words

# Part of the address when a city follows (江苏南京), and never the start of one (the 东营 in 山东营销).
_REGION = re.compile(
    "(?:河北|山西|辽宁|吉林|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州|云南|陕西|甘肃|青海|台湾)省?"
    "|内蒙古?|广西|西藏|宁夏|新疆|[中美英法德韩泰]国|日本|越南|印度|印尼|荷兰|瑞士|加拿大|意大利|西班牙|俄罗斯|澳大利亚|马来西亚"
)
# Words that contain a city's name and have nothing to do with it.
_FALSE_FRIEND = re.compile(
    "大同小异|三明治|阿里(?:巴巴|云)|长治久安|日照(?:时间|时长|充足|强)|孙中山|中山(?:装|陵)|汉堡[包王]|来宾[们席]"
    "|万象(?:城|更新)|包罗万象|[晚早马]上(?=海口)|北京时间|北京烤鸭|兰州拉面|扬州炒饭|黄山毛峰|普洱茶|大理石|罗马尼亚"
)
_STREET_OR_DISTRICT = re.compile(
    "[东西南北中]?(?:路(?![演过上线费程途])|大?街|大道)|道(?![歉路])|区(?!域)|公园|门(?![店票诊])| "
    + words("(?:(?:east|west|north|south|middle) )?(?:road(?! ?(?:show|trip))|rd|street|avenue|district)|time")
)
_NAME_PART = f"(?:(?![到去飞回的至往从出住在和离坐乘接送返赴参拜看考]){HAN})"
_NAME_PART_EN = "(?!(?:to|from|for|at|in|on|and|by|via|the|near) )[a-z']{2,12} "
# A station, airport or district after a city is part of the same place.
_WITHIN_CITY = re.compile(
    "(?:市(?![场政])[区内]?)?"
    f"(?:{_NAME_PART}{{0,4}}机场|{_NAME_PART}{{0,2}}(?:火车|高铁|[东西南北])站|(?:虹桥)?站(?!点)|{_NAME_PART}{{2}}新?区(?!域)"
    "|虹桥|浦东|首都|大兴|朝阳|海淀|白云|宝安|萧山|天府|双流|[东西南北](?![\u4e00-\u9fff](?<![到至去飞的出]))| "
    + words(f"(?:{_NAME_PART_EN}){{0,3}}(?:airport|station)|hongqiao|pudong|daxing|south|north|east|west|city")
    + ")?(?:, china(?![a-z]))?"
)
_ENGLISH_WORD_CHARACTER = re.compile("[a-z0-9]")


@dataclass(frozen=True)
class CityPhrase:
    start: int
    end: int
    city: str
    # The name as it was written, folded; None if a province or a station beside it leaves no doubt that it is a place.
    bare_spelling: str | None


class Gazetteer:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` maps every spelling, in any case, to the city's short Chinese name."""
        self._cities = {fold(tidy(spelling)): city for spelling, city in names.items()}
        lengths: dict[str, set[int]] = {}
        for spelling in filter(None, self._cities):
            lengths.setdefault(spelling[0], set()).add(len(spelling))
        self._lengths = {initial: sorted(found, reverse=True) for initial, found in lengths.items()}

    def find(self, text: str) -> Iterator[CityPhrase]:
        """The cities in a folded text, from left to right, taking the longest name at each place."""
        position = 0
        while position < len(text):
            if false_friend := _FALSE_FRIEND.match(text, position):
                position = false_friend.end()
                continue
            region = _REGION.match(text, position)
            phrase = self._phrase_at(text, position, region.end()) if region else None
            if phrase is None and not (region and region[0].endswith("省")):
                phrase = self._phrase_at(text, position, position)
            if phrase:
                yield phrase
            position = phrase.end if phrase else region.end() if region else position + 1

    def _phrase_at(self, text: str, start: int, name_start: int) -> CityPhrase | None:
        if _splits_word(text, name_start):
            return None
        for length in self._lengths.get(text[name_start : name_start + 1], ()):
            spelling = text[name_start : name_start + length]
            end = name_start + len(spelling)
            if spelling not in self._cities or _splits_word(text, end):
                continue
            if _STREET_OR_DISTRICT.match(text, end):
                return None
            # 北京市场 is a market in 北京, and nothing in 北京市.
            if spelling.endswith("市") and text.startswith("场", end) and spelling[:-1] in self._cities:
                continue
            within = _WITHIN_CITY.match(text, end)
            full_end = within.end() if within else end
            bare = (start, full_end) == (name_start, end)
            return CityPhrase(start, full_end, self._cities[spelling], spelling if bare else None)
        return None


def _splits_word(text: str, position: int) -> bool:
    return position > 0 and all(_ENGLISH_WORD_CHARACTER.match(text, index) for index in (position - 1, position))
