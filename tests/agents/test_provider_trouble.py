import json

import pytest

from apps.conversations.models import Card
from apps.llm import client
from tests.support.api import APPLY, day
from tests.support.scripted_model import Error, Stream, call, chunk, reply
from tests.support.waiting import wait_for

FILTERED = Error(400, {"error": {"code": "data_inspection_failed"}})


@pytest.fixture
def chat(employee):
    return employee.chat()


@pytest.mark.parametrize("trouble", [Error(500), Error(401), Error(400), Stream([]), Stream([b"<html>"]), reply()])
def test_a_provider_that_gives_nothing_leaves_the_run_to_guided_mode(chat, model, trouble):
    model.brain = trouble

    answer = chat.say(APPLY)

    assert "引导模式" in answer.text
    assert answer.card("order_form")["values"]["destination"] == "北京"
    assert answer.finished["mode"] == "guided"


@pytest.mark.parametrize(
    "wrapped",
    [
        "<tool_call>\n%s\n</tool_call>",
        "<tools>%s</tools>\n",
        "[TOOL_CALLS] [%s]",
        "%s",
        "<|tool_call|>```json\n%s\n```",
    ],
)
def test_a_call_written_as_text_is_made_and_not_shown(chat, model, wrapped):
    trip = {"origin": "上海", "destination": "北京", "start_date": day(9), "end_date": day(10), "purpose": "写成文字"}
    broken_copy = {"name": "propose_order", "arguments": "{"}
    model.script(
        reply("好的。" + wrapped % json.dumps({"name": "manage_agent", "arguments": {"message": APPLY}})),
        reply(wrapped % json.dumps({"name": "propose_order", "arguments": trip}), broken_copy),
    )

    answer = chat.say(APPLY)

    assert answer.text.strip() == "好的。"
    assert answer.card("order_form")["values"]["purpose"] == "写成文字"


@pytest.mark.parametrize(
    "written",
    [
        '<tools>\n{"name": "manage_agent", "arguments": {"message": "',
        "<function=manage_agent><parameter=message>去北京</parameter>",
        '{"name": "manage_agent", "arguments": {"message": "去北京"}} 是文档里写的。',
    ],
)
def test_a_call_that_is_broken_or_only_quoted_is_withdrawn(chat, model, written):
    model.brain = reply(f"### tools\n{written}")

    answer = chat.say(APPLY)

    assert "manage_agent" not in answer.text
    assert answer.of_type("text.withdrawn")
    assert answer.finished["mode"] == "guided"
    assert answer.card("order_form")


def test_words_that_only_begin_like_a_call_are_shown_whole(chat, model):
    model.brain = reply(said := '价格 <too 高，见 [TOOL] 和 {"na": 1} 以及 <')

    assert chat.say("随便聊聊").text == said


def test_a_dead_provider_is_left_alone_and_then_recovers_by_itself(chat, model, monkeypatch):
    monkeypatch.setattr(client, "REST_SECONDS", 3)
    model.brain = Error(503)
    for _ in range(3):
        chat.say(APPLY)
    tried = len(model.requests)

    assert chat.say(APPLY).finished["model_calls"] == 0
    assert len(model.requests) == tried == 9

    model.brain = reply("我回来了")
    wait_for(lambda: not client.breaker_for("strong").is_open())
    assert [chat.say("随便聊聊").text for _ in range(2)] == ["我回来了"] * 2


def test_a_cut_stream_is_a_failure_and_runs_none_of_its_calls(chat, model):
    """Fault 11."""
    whole = reply("我来问一下", call("ask_user", question="去哪？"))
    model.script(Stream(whole.parts[:-3]), reply("好"))

    answer = chat.say("随便聊聊")

    assert (answer.finished["status"], Card.objects.count(), len(model.requests)) == ("failed", 0, 1)
    assert "不完整" in answer.text
    assert chat.say("再聊聊").text == "好"


def test_a_refused_turn_is_not_retried_and_is_left_out_afterwards(chat, model):
    """Fault 5."""
    model.brain = lambda request: FILTERED if "禁词" in request.text else reply("好")

    refused = chat.say("聊聊禁词")

    assert (refused.finished["status"], len(model.requests)) == ("failed", 1)
    assert "内容审核" in refused.text
    assert chat.say("随便聊聊").text == "好"


def test_an_earlier_answer_that_the_filter_dislikes_does_not_end_the_conversation(chat, model):
    """Fault 5."""
    model.script(reply("早先"), reply("禁词"))
    model.brain = lambda request: FILTERED if "禁词" in request.text else reply("好")

    assert [chat.say(f"随便聊聊{n}").finished["status"] for n in range(4)] == ["completed"] * 2 + [
        "failed",
        "completed",
    ]
    assert "早先" in model.requests[-1].text


def test_filtered_output_is_withdrawn(chat, model):
    """Fault 5."""
    model.script(Stream([chunk(content="禁词"), 0.2, chunk("content_filter")]), reply("好"))

    types = [event["type"] for event in chat.say("随便聊聊").events]
    chat.say("再聊聊")

    assert types[-4:] == ["text", "text.withdrawn", "text", "run.finished"]
    assert "禁词" not in model.requests[-1].text
