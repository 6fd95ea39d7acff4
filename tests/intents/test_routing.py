"""L1 and L2. The stand-in embedder only counts characters; benchmarks/routing.py measures with the real one."""

import json
import sys
from io import BytesIO, StringIO, TextIOWrapper

import pytest
from django.core.management import CommandError, call_command

from apps.intents.catalogue import FOLLOW_UP
from apps.intents.models import Example, FittedClassifier, IntentRule
from apps.intents.routing import Router, route
from apps.intents.tasks import refresh_classifier
from tests.support.api import today
from tests.support.examples import shipped_examples, teach_a_few

RULE_HITS = {
    "下周三从上海去北京出差，周五回，拜访客户": "travel_application",
    "Business trip from Shanghai to Beijing next Wednesday, back on Friday, to visit a client": "travel_application",
    "你好，帮我申请下周去成都的出差": "travel_application",
    "下周去杭州出差，参加酒店行业展会": "travel_application",
    "申请去广州出差，事由：签证中心项目验收": "travel_application",
    "Business trip to Shenzhen next Monday to discuss the weather forecast platform": "travel_application",
    "不要飞机，查一下去北京的高铁": "train_search",
    "No flights, just show me trains to Nanjing": "train_search",
    "取消要扣钱吗": "policy_query",
    "ＰＬＡＮ　ＴＲＩＰ　Ｔ０００００１": "itinerary_planning",
    "帮我规划一下行程，找个近点的酒店": "itinerary_planning",
    "订第二个方案": "booking",
    "把酒店退了": "booking_cancel",
    "请假申请": "unknown",
    "订会议室": "unknown",
    "你好！": "greeting",
}
ABSTENTIONS = {
    "那第二个吧": "history",
    "改到周五": "history",
    "book the second one": "history",
    "What about the train?": "history",
    "不要取消我的出差": "history",
    "Don't cancel my trip": "history",
    "上周去北京出差了": "past",
    "Business trip to Xi'an last week was exhausting": "past",
    "取消出差会有影响": "question",
    "帮我申请下周去成都的出差，再查下周一的机票": "several",
    "北京天气怎么样，有什么好玩的": "several",
    "Show my trips and tell me the weather in Beijing": "several",
}


def routed(text):
    return route(text, today=today())


@pytest.mark.parametrize("with_examples", [False, True])
def test_rules_and_the_guards_on_both_layers(company, embeddings, with_examples):
    if with_examples:
        teach_a_few(embeddings)

    assert {text: (*routed(text).intents, routed(text).layer) for text in RULE_HITS} == {
        text: (intent, "rule") for text, intent in RULE_HITS.items()
    }
    assert {text: routed(text).why_not for text in ABSTENTIONS} == ABSTENTIONS


def test_what_is_shipped_covers_each_of_its_intents_in_both_languages_and_agrees_with_itself(company):
    examples, router = shipped_examples(), Router.current()

    for rule in IntentRule.objects.all():
        rule.full_clean()
    for intent in set(examples.values()) - {FOLLOW_UP}:
        texts = [text for text, meant in examples.items() if meant == intent]
        assert min(sum(text.isascii() for text in texts), sum(not text.isascii() for text in texts)) >= 30
        assert IntentRule.objects.filter(intent=intent).count() >= 2
    assert [
        text for text, meant in examples.items() if router.route(text, today=today()).intents not in ([], [meant])
    ] == []


def test_the_first_rule_that_matches_and_is_not_vetoed_wins_as_soon_as_it_is_saved(company):
    assert routed("蓝鲸计划").intents == []
    IntentRule.objects.create(name="b", position=2, intent="visa_query", pattern="蓝鲸")
    first = IntentRule.objects.create(
        name="a", position=1, intent="weather_query", pattern="蓝鲸（计划）?", veto="二期"
    )

    assert routed("蓝鲸(计划)").intents == ["weather_query"]
    assert routed("蓝鲸(计划)二期").intents == ["visa_query"]
    first.delete()
    assert routed("蓝鲸(计划)").intents == ["visa_query"]


def test_examples_answer_what_no_rule_does(embeddings):
    text = "我的报销款什么时候能打到卡上"
    assert routed(text).layer is None

    teach_a_few(embeddings)

    assert (routed(text).intents, routed(text).layer) == (["reimbursement"], "vector")


def test_a_new_or_changed_example_holds_after_the_worker_has_been(embeddings):
    teach_a_few(embeddings)
    fitted = FittedClassifier.objects.get().fitted_at
    refresh_classifier()
    assert FittedClassifier.objects.get().fitted_at == fitted

    example = Example.objects.create(text="蓝鲸一下", intent="visa_query")
    refresh_classifier()
    assert routed("蓝鲸一下").intents == ["visa_query"]

    example.text = "白鲸一下"
    example.save()
    refresh_classifier()
    assert embeddings.texts[-1] == "白鲸一下"
    assert routed("白鲸一下").intents == ["visa_query"]


def test_a_classifier_serves_only_the_embedder_that_it_was_fitted_for(embeddings):
    teach_a_few(embeddings)
    old_thresholds = Router.current().classifier.thresholds
    embeddings.use(16)
    assert Router.current().classifier is None

    refresh_classifier()

    assert list(Router.current().classifier.thresholds) != list(old_thresholds)


def test_with_too_few_examples_or_a_dead_embedder_the_rules_go_on(embeddings):
    teach_a_few(embeddings)
    embeddings.down = True
    assert routed("我的报销款什么时候能打到卡上").layer is None

    embeddings.down = False
    Example.objects.exclude(intent="greeting").delete()
    refresh_classifier()
    assert (Router.current().classifier, routed("你好").layer) == (None, "rule")


def run_route(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(data)))
    call_command("route", stdout=(output := StringIO()))
    return [json.loads(line) for line in output.getvalue().splitlines()]


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_the_route_command(company, monkeypatch, start, ending):
    lines = [{"text": "下周一去成都出差三天", "now": "2026-12-26T18:00:00Z"}, {"text": "改到明天", "now": "2026-03-01"}]

    answers = run_route(
        monkeypatch, (start + ending.join(json.dumps(line, ensure_ascii=False) for line in lines)).encode()
    )

    nothing = dict.fromkeys(["origin", "destination", "start_date", "end_date"])
    trip = {"destination": "成都", "start_date": "2026-12-28", "end_date": "2026-12-30"}
    assert answers == [
        {"intents": ["travel_application"], "layer": "rule", "slots": nothing | trip},
        {"intents": [], "layer": None, "slots": nothing | {"start_date": "2026-03-02"}},
    ]


@pytest.mark.parametrize("line", [b"hello", b"[]", b'{"text": 1}', b'{"text": "x", "now": "soon"}', b"\xff"])
def test_the_route_command_names_a_bad_line(company, monkeypatch, line):
    with pytest.raises(CommandError, match="Line 2"):
        run_route(monkeypatch, b'{"text": ""}\n' + line)


def test_a_keyword_in_the_background_is_not_the_request(company):
    for text in ("签证总算下来了，帮忙问问直飞的还有没有", "下周去上海出差，那边天气怎么样？要带什么？"):
        assert (routed(text).intents, routed(text).why_not) == ([], "unsure")


def test_examples_also_catch_follow_ups_and_requests_run_together(embeddings):
    teach_a_few(embeddings)
    assert routed("成都周末天气如何有哪些景点值得去").why_not == "several"

    Example.objects.create(text="蓝鲸的天气怎么样", intent="follow_up")
    refresh_classifier()

    assert routed("蓝鲸的天气怎么样").why_not == "history"
