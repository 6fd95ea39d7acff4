from datetime import date

import pytest

from apps.intents.parsing import Gazetteer, parse_slots

TUESDAY = date(2027, 3, 2)
GAZETTEER = Gazetteer({"北京": "北京", "Beijing": "北京", "上海": "上海", "Shanghai": "上海"})


def dates(text, today=TUESDAY):
    slots = parse_slots(text, today=today, gazetteer=GAZETTEER)
    return slots.start_date, slots.end_date


def day(written):
    """A year is written only where it is not 2027."""
    return written and date.fromisoformat(written if len(written) == 10 else f"2027-{written}")


ONE_DAY = {
    "02-24": ["上周三", "last Wednesday"],
    "02-28": ["前天", "2 days ago"],
    "03-01": ["昨天", "本周一", "yesterday"],
    "03-02": ["今天", "今晚", "周二", "3月2日", "2号", "today", "tonight", "Tuesday"],
    "03-03": ["明天", "明早", "明天下午3点", "今天帮我订明天去北京的票", "周四有个会，周三去北京", "tomorrow at 8am"],
    "03-04": ["后天", "the day after tomorrow"],
    "03-05": ["大后天", "周五", "星期五", "礼拜五", "本周五", "这周五", "周5", "查一下周五的机票", "三天后", "3天之后"],
    "03-06": ["周六", "on Sat", "Saturday", "in 4 days", "four days from now"],
    "03-07": ["周日", "星期天", "this Sunday"],
    "03-08": ["周一", "下周一", "下周一起飞", "this Monday", "next Monday"],
    "03-09": ["一周后", "in a week"],
    "03-10": [
        *[
            "下周三",
            "下个星期三",
            "下礼拜三",
            "下週三",
            "查一下下周三的票",
            "下周去北京，周三出发",
            "把周五的出差改到下周三",
        ],
        *["next Wednesday", "NEXT WED", "Wednesday of next week", "next week on Wednesday"],
    ],
    "03-15": [
        *[
            "3月15日",
            "3月15号",
            "3月15",
            "三月十五日",
            "３月１５日",
            "3 月 15 日",
            "15号",
            "本月15号",
            "3月15日（周一）",
        ],
        *["2027年3月15日", "二〇二七年三月十五日", "2027-03-15", "2027/3/15", "2027.3.15", "3.15", "3/15", "03-15"],
        *["March 15th", "15 March", "Mar. 15", "the 15th of March", "Monday, March 15", "the 15th", "3/15/2027"],
        *["March fifteenth", "2027-03-15T09:30", "return ticket to Beijing on March 15"],
    ],
    "03-17": ["下下周三", "Wednesday the week after next"],
    "03-31": ["月底", "本月底", "the end of the month"],
    "03-28": ["月底去北京，28号出发"],
    "04-01": ["1号", "月初", "下月初", "4月初", "start of next month", "the beginning of April"],
    "04-03": ["下月初去北京，3号出发"],
    "05-01": ["五一", "劳动节", "五一前往北京", "May Day"],
    "09-30": ["国庆前一天"],
    "10-01": ["国庆", "國慶節", "十一去北京", "National Day"],
    "10-03": ["国庆去北京，3号出发"],
    "12-24": ["平安夜", "Christmas Eve"],
    "12-25": ["圣诞节", "Christmas"],
    "12-26": ["the day after Christmas"],
    "2028-01-01": ["元旦", "New Year's Day"],
    "2028-10-01": ["明年国庆", "National Day 2028"],
    "04-05": ["下月5号", "下个月五号", "the 5th of next month"],
    "04-30": ["下月底", "4月底", "end of April", "the end of next month"],
    "05-05": ["May I go on May 5?"],
    "2026-12-01": ["去年12月1日", "December 1, 2026"],
    "2028-02-29": ["2月29日"],
    "2028-03-01": ["3月1日", "March 1"],
    "2028-05-01": ["明年5月1日", "1 May next year"],
}


@pytest.mark.parametrize(("text", "start"), [(text, start) for start, texts in ONE_DAY.items() for text in texts])
def test_one_day_is_the_start(text, start):
    assert dates(text) == (day(start), None)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("下周三去，周五回", "03-10", "03-12"),
        ("下周三去周五回", "03-10", "03-12"),
        ("周五回，下周三去北京", "03-10", "03-12"),
        ("下周五去，周一回", "03-12", "03-15"),
        ("下周三去，周三回", "03-10", "03-10"),
        ("下周三到周五", "03-10", "03-12"),
        ("下周三到五", "03-10", "03-12"),
        ("下周三去北京出差到周五", "03-10", "03-12"),
        ("下周三去北京，下周五晚上的飞机回上海", "03-10", "03-12"),
        ("下周三飞北京，第二天回", "03-10", "03-11"),
        ("下周三去，三天后回", "03-10", "03-13"),
        ("明天入住，后天退房", "03-03", "03-04"),
        ("3.15-3.18", "03-15", "03-18"),
        ("3/15 3/18", "03-15", "03-18"),
        ("15到18号", "03-15", "03-18"),
        ("3月15～18日", "03-15", "03-18"),
        ("3月15日至18", "03-15", "03-18"),
        ("3月15日（周一）到3月18日（周四）", "03-15", "03-18"),
        ("3月15日 返程3月18日", "03-15", "03-18"),
        ("3月15日 周五回", "03-15", "03-19"),
        ("2027-03-15 - 2027-03-18", "03-15", "03-18"),
        ("28号去，2号回", "03-28", "04-02"),
        ("下月5号去，月底回", "04-05", "04-30"),
        ("12月30日到1月2日", "12-30", "2028-01-02"),
        ("3月18日去，3月15日回", "03-18", "2028-03-15"),
        ("4月2日去，3月30日回", "04-02", "2028-03-30"),
        ("下周五去，下周一回", "03-12", "03-15"),
        ("下月初去北京出差，5号回", "04-01", "04-05"),
        ("4月份去，12号走，15号回", "04-12", "04-15"),
        ("五一到5月3日", "05-01", "05-03"),
        ("下下周整周", "03-15", "03-19"),
        ("all next week", "03-08", "03-12"),
        ("明后两天", "03-03", "03-04"),
        ("15th to 18th next month", "04-15", "04-18"),
        ("for 2 days from tomorrow", "03-03", "03-04"),
        ("move my trip to March 15 to 18", "03-15", "03-18"),
        ("Mar 15-18", "03-15", "03-18"),
        ("15–18 March", "03-15", "03-18"),
        ("from the 15th to the 18th of April", "04-15", "04-18"),
        ("between March 15 and 18", "03-15", "03-18"),
        ("Mar 15-18, 2028", "2028-03-15", "2028-03-18"),
        ("March 15 to March 18, 2028", "2028-03-15", "2028-03-18"),
        ("Dec 30 - Jan 2, 2028", "12-30", "2028-01-02"),
        ("out next Wednesday back Friday", "03-10", "03-12"),
        ("next Wednesday, back to Shanghai on Friday", "03-10", "03-12"),
        ("in 3 days, back the next day", "03-05", "03-06"),
        ("check in tomorrow, check out Friday", "03-03", "03-05"),
    ],
)
def test_start_and_return(text, start, end):
    assert dates(text) == (day(start), day(end))


@pytest.mark.parametrize(
    ("length", "end"),
    [
        ("三天", "03-12"),
        ("出差3日", "03-12"),
        ("三天两晚", "03-12"),
        ("住两晚", "03-12"),
        ("待一周", "03-16"),
        ("当天往返", "03-10"),
        ("三天，周六回", "03-13"),
        ("for 3 days", "03-12"),
        ("a three-day trip", "03-12"),
        ("for two nights", "03-12"),
        ("for a week", "03-16"),
        ("back the same day", "03-10"),
        ("酒店500元一晚", None),
        ("要提前三天申请", None),
        ("两三天", None),
        ("0天", None),
    ],
)
def test_length_of_stay_gives_the_end(length, end):
    assert dates(f"下周三去北京 {length}") == (day("03-10"), day(end))


@pytest.mark.parametrize("text", ["周五回", "周五回上海", "返程改到周五", "住到周五", "back on Friday", "until Friday"])
def test_a_return_alone_is_only_the_end(text):
    assert dates(text) == (None, day("03-05"))


@pytest.mark.parametrize(
    "text",
    [
        "周五去北京回访客户",
        "周五北京往返",
        "周五从北京回上海",
        "周五去北京，周六开会",
        "flight from Beijing back to Shanghai on Friday",
        "discuss the return policy on Friday",
    ],
)
def test_what_only_resembles_a_return(text):
    assert dates(text) == (day("03-05"), None)


@pytest.mark.parametrize(
    "text",
    [
        *[
            "",
            "三天",
            "下周",
            "本周",
            "下个月",
            "周末",
            "每周三",
            "下周一起去",
            "下周天气",
            "下周三亚出差",
            "然后天气转晴",
        ],
        *["下下周", "the week after next", "下周去北京待三天", "下周去，第二天回", "early next month", "月底盘点"],
        *["国庆期间", "五一之后", "after Christmas", "五一广场", "元旦晚会", "Christmas party", "双十一去", "十一点"],
        *["春节", "Chinese New Year's Day", "24/7", "T20270315"],
        *["2月30日", "13月1日", "2027-02-29", "32号", "下月31号", "February 30"],
        *["3.5万", "3.5-4.5万", "300-500元", "预算3.5", "¥3.15", "1.5折", "3:15", "8到9点", "上午8.30"],
        *["G1234", "MU5101", "G15", "地铁2号线", "3号航站楼", "中山路15号", "192.168.1.1"],
        *["next week", "the 3rd floor", "version 3.5", "4.5 stars", "option 2 may be better", "I sat in the sun"],
    ],
)
def test_no_date(text):
    assert dates(text) == (None, None)


@pytest.mark.parametrize(
    ("today", "text", "start"),
    [
        ("03-07", "下周一", "03-08"),
        ("03-07", "next Monday", "03-08"),
        ("03-08", "下周日", "03-21"),
        ("12-31", "明天", "2028-01-01"),
        ("12-20", "下月5号", "2028-01-05"),
        ("01-31", "30号", "03-30"),
        ("2028-02-01", "月底", "2028-02-29"),
    ],
)
def test_turn_of_the_week_month_and_year(today, text, start):
    assert dates(text, day(today)) == (day(start), None)
