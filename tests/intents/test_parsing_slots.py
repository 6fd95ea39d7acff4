"""Whole messages, against the shipped table of cities."""

import csv
import time
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.intents.parsing import Gazetteer, Slots, parse_ordinal, parse_slots

TUESDAY = date(2027, 3, 2)
TABLE = Path(__file__).resolve().parents[2] / "apps" / "places" / "data" / "cities.csv"
SHIPPED = {
    spelling: city["name"]
    for city in csv.DictReader(TABLE.read_text(encoding="utf-8").splitlines())
    for spelling in (city["name"], city["name_en"], *city["aliases"].split("|"))
    if spelling
}
GAZETTEER = Gazetteer(SHIPPED | {"Reading": "雷丁", "Ali": "阿里"})


def parse(text):
    return parse_slots(text, today=TUESDAY, gazetteer=GAZETTEER)


@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        ("下周三从上海去北京出差，周五回，拜访客户", "拜访客户"),
        ("下周三上海到北京拜访客户周五回", "拜访客户"),
        ("下周三上海去北京周五回上海见客户", "见客户"),
        ("我下周三要从上海到北京出差拜访客户，周五回来", "拜访客户"),
        ("帮我申请一下下周三到周五从上海去北京的出差，事由是拜访客户", "拜访客户"),
        ("下周三去北京拜访客户，周五从北京回上海", "拜访客户"),
        ("出发地：上海，目的地：北京，出发日期：2027-03-10，返回日期：2027-03-12，事由：客户拜访", "客户拜访"),
        ("I'm going from Shanghai to Beijing next Wednesday, back on Friday, to visit a client", "visit a client"),
        (
            "Business trip from Shanghai to Beijing next Wednesday, returning Friday, visiting a customer",
            "visiting a customer",
        ),
        (
            "Next Wednesday I need to travel to Beijing from Shanghai for a client visit, coming back Friday",
            "client visit",
        ),
        ("I have a meeting in Beijing next Wednesday, flying from Shanghai, and I'll be back on Friday", "meeting"),
        ("Leave Shanghai for Beijing next Wednesday, come back Friday. It's for a client visit.", "client visit"),
        ("Shanghai → Beijing, next Wed–Fri. Purpose: Q3 review", "Q3 review"),
        ("Please apply for a business trip from Shanghai to Beijing next Wednesday to Friday", None),
    ],
)
def test_one_trip_in_many_wordings(text, purpose):
    assert parse(text) == Slots("上海", "北京", date(2027, 3, 10), date(2027, 3, 12), purpose)


ROUTES = {
    ("上海", "北京"): [
        *["从上海去北京", "上海到北京", "上海飞北京", "上海-北京", "上海 北京", "去北京，从上海出发", "上海出发，北京"],
        *["上海明天坐高铁去北京", "我在上海，要去北京", "去北京，周五回上海", "上海市至北京市", "上海-北京-上海"],
        *["上海虹桥机场到北京南站", "从上海回北京", "to Beijing from Shanghai", "SHANGHAI TO PEKING"],
        *["虹桥到首都机场", "浦东国际机场飞大兴机场", "PVG-PEK", "SHA PEK", "shang hai to bei jing", "從虹橋飛北京"],
        *["Shanghai (PVG) to Beijing Capital International Airport", "上海浦东到北京首都", "从上海市区去北京"],
        *["I'm in Shanghai and need to be in Beijing", "Shanghai Hongqiao Airport to Beijing South Railway Station"],
    ],
    (None, "北京"): [
        *["北京", "北京出差", "北京的酒店", "订北京南站附近的酒店", "去北京朝阳区", "去Beijing开会", "周五从北京回"],
        *[
            "去北京拜访上海客户",
            "拜访上海客户，去北京",
            "去北京见从上海来的客户",
            "不去上海了，去北京",
            "去华为开会，住北京",
        ],
        *["hotel in beijing", "fly to Beijing to meet a client from Shanghai", "to Beijing via Wuhan"],
    ],
    ("上海", None): ["从上海出发", "周五回上海", "back to Shanghai on Friday"],
    (None, "上海"): ["上海南京路", "我在上海开会", "hotel near Nanjing Road in Shanghai"],
    ("深圳", "成都"): ["宝安到双流", "宝安区去天府机场", "SZX to CTU", "Bao'an to Chengdu Tianfu"],
    ("武汉", "西安"): ["汉口站到咸阳机场", "武汉汉口到西安北", "wu han to xi an", "武漢到西安"],
    ("伦敦", "东京"): ["Heathrow to Narita", "London Heathrow to Tokyo Haneda", "LHR to NRT"],
    (None, "呼和浩特"): ["huhehaote", "hu he hao te", "Hohhot"],
    (None, "纽约"): ["JFK", "nyc"],
    (None, "大同"): ["大同"],
    (None, "日照"): ["日照", "下周日照出差"],
    (None, "南京"): ["去南京路演", "去江苏南京参加山东营销会议"],
    (None, "长春"): ["去吉林长春"],
    (None, "吉林"): ["去吉林"],
    (None, "延边"): ["去延吉"],
    (None, "西安"): ["去西安咸阳机场", "to Xi’an", "to xian"],
    (None, "来宾"): ["去来宾出差", "来宾市"],
    (None, "尼斯"): ["trip to Nice", "hotel in Nice tomorrow"],
    ("伦敦", "雷丁"): ["London to Reading"],
    ("纽约", "宿州"): ["to Suzhou (Anhui) from NYC"],
    ("海口", "三亚"): ["明天晚上海口出发去三亚"],
    (None, None): [
        *["南京路", "北京东路", "大同小异", "来宾名单", "朝阳区", "三明治", "阿里的同事", "北京时间", "山东营销会议"],
        *["jfk", "CAN I GO", "SHA-256", "talk to Li Jiang", "蓝天白云", "首都", "天府之国", "虹桥路", "大兴土木"],
        *["nice to meet you", "I was reading", "talk to Ali", "interested in reading", "a comparison", "Parisian"],
    ],
}


@pytest.mark.parametrize(("text", "route"), [(text, route) for route, texts in ROUTES.items() for text in texts])
def test_origin_and_destination(text, route):
    slots = parse(text)
    assert (slots.origin, slots.destination) == route
    assert (slots.unknown_origin, slots.unknown_destination) == (None, None)


@pytest.mark.parametrize("sentence", ["明天从{0}去{0}出差", "fly from {0} to {0} tomorrow"])
def test_every_shipped_spelling_is_found(sentence):
    for spelling, city in SHIPPED.items():
        assert parse(sentence.format(spelling)) == Slots(city, city, date(2027, 3, 3)), spelling


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("去亚特兰蒂斯出差", Slots(unknown_destination="亚特兰蒂斯")),
        ("去亚特兰蒂斯出差，拜访北京客户", Slots(purpose="拜访北京客户", unknown_destination="亚特兰蒂斯")),
        ("上海到亚特兰蒂斯的机票", Slots(origin="上海", unknown_destination="亚特兰蒂斯")),
        ("从火星去北京", Slots(destination="北京", unknown_origin="火星")),
        ("从火星到月球", Slots(unknown_origin="火星", unknown_destination="月球")),
        ("去北海道出差", Slots(unknown_destination="北海道")),
        ("trip to Atlantis", Slots(unknown_destination="Atlantis")),
        ("book a flight to narnia", Slots(unknown_destination="narnia")),
        ("from Gotham City to Beijing", Slots(destination="北京", unknown_origin="Gotham City")),
        ("from Shanghai to Atlantis for a demo", Slots("上海", purpose="demo", unknown_destination="Atlantis")),
    ],
)
def test_unknown_place_is_reported(text, slots):
    assert parse(text) == slots


@pytest.mark.parametrize(
    "text",
    [
        *[
            "去签合同",
            "去哪里出差",
            "去客户那里开会",
            "去年的发票",
            "收到发票了",
            "从公司出发",
            "去北京讨论从研发到生产的流程",
        ],
        *["I'm going to negotiate a contract", "trip to visit a client", "flight to the conference"],
    ],
)
def test_activity_is_no_unknown_place(text):
    slots = parse(text)
    assert (slots.unknown_origin, slots.unknown_destination) == (None, None)


@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        ("下周三去北京拜访客户周五回", "拜访客户"),
        ("老板让我明天去杭州开会，当天往返", "开会"),
        ("后天去广州出差三天参加广交会", "参加广交会"),
        ("为了拜访客户我下周三要去一趟北京", "拜访客户"),
        ("下周三和张三一起去北京，讨论年度计划，周五下午回来", "讨论年度计划"),
        ("去北京出差，拜访客户，预算5000元，坐高铁", "拜访客户"),
        ("去北京，拜访客户，签合同", "拜访客户，签合同"),
        ("去北京申请专利", "申请专利"),
        ("去北京回访客户", "回访客户"),
        ("去北京请客户吃饭", "请客户吃饭"),
        ("去北京，差旅系统上线", "差旅系统上线"),
        ("去上海拜访北京来的客户", "拜访北京来的客户"),
        ("去北京总部开会", "北京总部开会"),
        ("下周三去北京参加周四的会议", "参加周四的会议"),
        ("去北京参加ＡＩ大会（第三届）", "参加ＡＩ大会（第三届）"),
        ("Fly to Shenzhen tomorrow to attend a two-day workshop", "attend a two-day workshop"),
        ("Can you book me a 3-day trip to Tokyo for the annual summit?", "annual summit"),
        ("My manager asked me to go to Beijing in order to train the new staff", "train the new staff"),
        ("Beijing on Friday for a meeting with Mr. Wang", "meeting with Mr. Wang"),
        ("去北京，A轮融资", "A轮融资"),
        ("to Beijing for on-site support", "on-site support"),
        ("to Beijing for the quarterly check-in", "quarterly check-in"),
        ("请帮我创建一个出差申请单，下周三去北京", None),
        ("查一下周五上海到北京的机票", None),
        ("I need to go to Beijing on a business trip next week, thanks!", None),
        ("？！", None),
    ],
)
def test_purpose(text, purpose):
    assert parse(text).purpose == purpose


FRAGMENTS = [
    *"从去到回飞住下上本周月年日号天晚底后第个的一二两十〇，。-/.: （）\n\x00\x01İß㍿²٣",
    *["0", "2", "15", "31", "99", "2027", "上海", "北京", "来宾", "江苏", "机场", "出差", "方案", "明天", "下周三"],
    *["to ", "from ", "back ", "next ", "the ", "in ", "a ", "May ", "Friday ", "days ", "twenty-", "first ", "Nice "],
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    text=st.text(max_size=40) | st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join),
    today=st.dates() | st.sampled_from([date.min, date.max]),
)
def test_nothing_raises(text, today):
    slots = parse_slots(text, today=today, gazetteer=GAZETTEER)
    assert {slots.origin, slots.destination} <= {None, *SHIPPED.values()}
    assert slots.purpose != ""
    assert parse_ordinal(text) != 0


@pytest.mark.parametrize(
    "unit", ["1", "1.", "一", " ", "a", "去", "北京", "去北京", "周五回", "1号", "to ", "back ", "我要"]
)
def test_longest_message_takes_no_time_to_speak_of(unit):
    started = time.process_time()
    parse(unit * (4000 // len(unit)))
    assert time.process_time() - started < 2
