import json
import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from websockets.exceptions import ConnectionClosedError

from apps.accounts.models import ApiToken, User
from apps.conversations.models import Conversation
from apps.core.logs import JsonFormatter
from tests.support.api import Answer
from tests.support.scripted_model import Error, reply
from tests.support.waiting import wait_for


def test_past_the_most_runs_people_are_told_that_it_is_busy_and_can_send_again(employee, model, settings):
    settings.GOGO_MOST_RUNS, go_on = 3, threading.Event()
    model.brain = lambda request: reply(go_on, "好")
    chats = [employee.chat() for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        sent = list(pool.map(lambda chat: chat.send("聊聊"), chats))
    go_on.set()

    assert sorted(response.status_code for response in sent) == [202] * 3 + [429] * 5
    for chat, response in sorted(zip(chats, sent, strict=True), key=lambda pair: pair[1].status_code):
        if response.status_code == 429:
            assert "过几秒再试" in response.json()["detail"]
            assert chat.events() == []
            response = chat.send("聊聊")
        assert chat.answer_to(response).text == "好"


@pytest.mark.parametrize(
    "ending",
    [lambda: User.objects.filter(username="employee").update(is_active=False), lambda: ApiToken.objects.all().delete()],
    ids=["deactivated", "revoked"],
)
def test_a_silent_socket_is_closed_when_its_sign_in_ends(employee, ending):
    with employee.chat().socket() as socket:
        ending()

        with pytest.raises(ConnectionClosedError, match="4401"):
            socket.recv(timeout=30)


def test_an_event_that_was_never_announced_still_arrives(employee):
    chat = employee.chat()
    with chat.socket() as socket, connection.cursor() as cursor:
        socket.send('{"type": "ping"}')
        socket.recv(timeout=30)

        cursor.execute(
            "INSERT INTO conversations_event (conversation_id, seq, type, data) VALUES (%s, 1, 'notice', '{}')",
            [chat.id],
        )
        cursor.execute("UPDATE conversations_conversation SET last_seq = 1")

        assert json.loads(socket.recv(timeout=30)) == {"seq": 1, "type": "notice", "data": {}}


def test_a_runs_log_lines_name_it_and_hold_none_of_its_words(employee, model, caplog):
    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO)
    model.script(Error(401))

    answer = employee.chat().say("聊聊蓝鲸计划")

    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert {line.get("run") for line in lines if line["logger"].startswith("apps.")} == {answer.finished["run"]}
    assert "蓝鲸" not in caplog.text


def test_a_locked_conversation_holds_up_no_other_and_loses_nothing(employee, model):
    begin, end = threading.Event(), threading.Event()
    model.brain = lambda request: reply(begin, "一二三四五六七八", end, "九十")
    locked, free = employee.chat(), employee.chat()
    sent = [chat.send("北京有什么好玩的景点") for chat in (locked, free)]
    wait_for(lambda: len(model.requests) == 2, "both runs to ask the model")

    with transaction.atomic():
        Conversation.objects.select_for_update(no_key=True).get(id=locked.id)
        begin.set()
        wait_for(lambda: Answer(free.events()).text == "一二三四五六七八", "the other conversation's text")
        assert Answer(locked.events()).text == ""
    wait_for(lambda: Answer(locked.events()).text == "一二三四五六七八", "the text that was held back")
    end.set()

    assert locked.answer_to(sent[0]).text == free.answer_to(sent[1]).text == "一二三四五六七八九十"


def test_many_runs_at_once_each_get_their_own_text_in_order(employee, model):
    all_begun = threading.Event()

    def count(request):
        number = re.search(r"#\d+", request.last)[0]
        return reply(number, all_begun, *(part for place in range(5) for part in (f" {number}.{place}", 0.05)))

    model.brain = count
    chats = [employee.chat() for _ in range(20)]
    sent = [chat.send(f"北京有什么好玩的景点 #{number}") for number, chat in enumerate(chats)]
    wait_for(lambda: len(model.requests) == len(chats), "every run to ask the model")
    all_begun.set()

    for number, (chat, response) in enumerate(zip(chats, sent, strict=True)):
        answer = chat.answer_to(response)
        assert answer.text == f"#{number}" + "".join(f" #{number}.{place}" for place in range(5))
        assert [event["seq"] for event in answer.events] == list(range(1, len(answer.events) + 1))
