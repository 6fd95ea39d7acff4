"""The shipped table of cities: what the loader, the parser and the distance estimates rely on."""

import csv
import re
from collections import Counter
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

TABLE = Path(__file__).resolve().parents[2] / "apps" / "places" / "data" / "cities.csv"
HEADER = "name,name_en,aliases,province,province_en,country,time_zone,latitude,longitude,size"
CITIES = list(csv.DictReader(TABLE.read_text(encoding="utf-8").splitlines()))
MAINLAND = [city for city in CITIES if city["country"] == "CN"]


def spellings(city):
    return [city["name"], city["name_en"], *(city["aliases"].split("|") if city["aliases"] else [])]


BY_SPELLING = {spelling: city for city in CITIES for spelling in spellings(city)}


def test_file_has_the_agreed_header_and_line_endings():
    content = TABLE.read_bytes()
    assert content.startswith(f"{HEADER}\n".encode())
    assert b"\r" not in content


def test_no_spelling_belongs_to_two_cities():
    counts = Counter(spelling.casefold() for city in CITIES for spelling in spellings(city))
    assert [spelling for spelling, count in counts.items() if count > 1] == []


def test_every_row_is_well_formed():
    for city in CITIES:
        assert re.fullmatch(r"[\u4e00-\u9fff]{2,7}", city["name"]), city
        assert re.fullmatch(r"[A-Z][A-Za-zü' ()]+", city["name_en"]), city
        assert all(len(spelling) >= 2 and spelling == spelling.strip() for spelling in spellings(city)), city
        assert re.fullmatch("[A-Z]{2}", city["country"]), city
        assert city["size"] in {"1", "2", "3", "4"}, city
        assert re.fullmatch(r"-?\d{1,2}\.\d{4},-?\d{1,3}\.\d{4}", f"{city['latitude']},{city['longitude']}"), city
        ZoneInfo(city["time_zone"])


def test_only_mainland_cities_have_a_province():
    for city in CITIES:
        assert bool(city["province"]) == bool(city["province_en"]) == (city["country"] == "CN"), city
    assert len({(city["province"], city["province_en"]) for city in MAINLAND}) == 31


def test_mainland_cities_lie_in_china_and_keep_beijing_time():
    for city in MAINLAND:
        assert 16 < float(city["latitude"]) < 54, city
        assert 73 < float(city["longitude"]) < 135, city
        assert city["time_zone"] == "Asia/Shanghai", city


def test_no_two_cities_share_a_point():
    assert len({(city["latitude"], city["longitude"]) for city in CITIES}) == len(CITIES)


@pytest.mark.parametrize(("suffix", "count"), [("自治州", 30), ("地区", 7)])
def test_every_prefecture_that_is_no_city_is_there(suffix, count):
    assert sum(spelling.endswith(suffix) for spelling in BY_SPELLING) == count


def test_table_covers_the_mainland_and_the_main_cities_abroad():
    assert len(MAINLAND) >= 333 + 4
    assert len(CITIES) - len(MAINLAND) >= 100


@pytest.mark.parametrize(
    ("spelling", "name", "name_en", "province"),
    [
        ("Peking", "北京", "Beijing", "北京"),
        ("重庆市", "重庆", "Chongqing", "重庆"),
        ("Xian", "西安", "Xi'an", "陕西"),
        ("六安", "六安", "Lu'an", "安徽"),
        ("长治", "长治", "Changzhi", "山西"),
        ("漯河", "漯河", "Luohe", "河南"),
        ("呼和浩特", "呼和浩特", "Hohhot", "内蒙古"),
        ("Suzhou", "苏州", "Suzhou", "江苏"),
        ("宿州", "宿州", "Suzhou (Anhui)", "安徽"),
        ("延吉", "延边", "Yanbian", "吉林"),
        ("黔西南布依族苗族自治州", "黔西南", "Qianxinan", "贵州"),
        ("克州", "克孜勒苏", "Kizilsu", "新疆"),
        ("三沙市", "三沙", "Sansha", "海南"),
        ("义乌", "义乌", "Yiwu", "浙江"),
        ("虹桥", "上海", "Shanghai", "上海"),
        ("咸阳机场", "西安", "Xi'an", "陕西"),
        ("瀋陽", "沈阳", "Shenyang", "辽宁"),
        ("Haerbin", "哈尔滨", "Harbin", "黑龙江"),
        ("JFK", "纽约", "New York", ""),
        ("Macao", "澳门", "Macau", ""),
        ("三藩市", "旧金山", "San Francisco", ""),
    ],
)
def test_spelling_leads_to_its_city(spelling, name, name_en, province):
    city = BY_SPELLING[spelling]
    assert (city["name"], city["name_en"], city["province"]) == (name, name_en, province)


@pytest.mark.parametrize(
    ("name", "latitude", "longitude"),
    [
        ("朝阳", 41.6, 120.4),
        ("天门", 30.7, 113.2),
        ("大兴安岭", 50.4, 124.1),
        ("伦敦", 51.5, -0.1),
        ("悉尼", -33.9, 151.2),
    ],
)
def test_city_is_not_placed_at_its_homonym(name, latitude, longitude):
    city = BY_SPELLING[name]
    assert (float(city["latitude"]), float(city["longitude"])) == pytest.approx((latitude, longitude), abs=0.2)
