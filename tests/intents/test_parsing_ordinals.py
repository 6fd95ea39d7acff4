import pytest

from apps.intents.parsing import parse_ordinal

CHOICES = {
    1: ["第一个", "就方案一吧", "the first one", "book the first"],
    2: [
        *["订第二个方案", "方案2", "方案２", "第 2 个", "2号方案", "选2", "2", "不要第一个，订第二个"],
        *["book the second one", "the 2nd option", "Option Two", "not the first one, the second one"],
    ],
    3: ["第三班", "option 3", "plan #3", "I'll take number 3"],
    12: ["第十二个"],
    None: [
        *["", "订这个", "方案一下子看不完", "第二天回", "第三季度", "倒数第二个", "方案0", "3月2号", "订2张票"],
        *["wait a second", "first class", "March 2nd", "plan 3 days in Beijing", "plan a trip", "the last one"],
    ],
}


@pytest.mark.parametrize(("text", "choice"), [(text, choice) for choice, texts in CHOICES.items() for text in texts])
def test_position_picked(text, choice):
    assert parse_ordinal(text) == choice
