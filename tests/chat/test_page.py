"""What the server draws for the chat page."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone, translation

from apps.chat import views
from apps.chat.suggestions import suggestions_for
from apps.conversations.models import Card, Conversation
from apps.places.models import City
from tests.support.api import APPLY, PLAN, day, trip
from tests.support.claims import past_trip


@pytest.fixture
def page(people):
    client = Client(headers={"Accept-Language": "zh-hans"})
    client.force_login(people["employee"])
    return client


def cards_drawn(page, chat):
    events = page.get(f"/conversations/{chat.id}/poll/").json()["events"]
    return [event["html"] for event in events if event["type"] == "card"]


@pytest.mark.parametrize("language", ["zh-hans", "en"])
def test_an_empty_conversation_offers_what_is_due_and_each_offer_is_understood(people, employee, manager, language):
    def cards_for_what_is_due(name, api):
        with translation.override(language):
            offered = suggestions_for(people[name])
        return [api.chat().say(each.text).cards[0]["kind"] for each in offered if each.is_due]

    past_trip(employee, manager)
    employee.order(approver=manager)
    employee.order(start_date=day(20), end_date=day(21))
    employee.post("orders/", json=trip(start_date=day(30), end_date=day(31))).raise_for_status()

    assert list(dict.fromkeys(cards_for_what_is_due("employee", employee))) == ["plans", "claim", "order_action"]
    assert cards_for_what_is_due("manager", manager) == ["approval_decision"]


@pytest.mark.parametrize("language", ["zh-hans", "en"])
def test_the_examples_start_from_home(people, sign_in, language):
    user, api = people["policy"], sign_in("policy")
    user.home_city, user.grade = City.objects.get(name="北京"), people["employee"].grade
    user.save()
    with translation.override(language):
        form, standard, _trips, fares = (api.chat().say(each.text).cards for each in suggestions_for(user))

    assert (form[0]["values"]["origin"], form[0]["values"]["destination"]) == ("北京", "上海")
    assert (standard[0]["kind"], fares[0]["kind"]) == ("standard", "offers")


def test_conversations_are_listed_by_their_last_use(page, employee, monkeypatch):
    monkeypatch.setattr(views, "LISTED_CONVERSATIONS", 2)
    for text, age in [("你好", 0), ("谢谢", 3), ("我的行程", 30)]:
        chat = employee.chat()
        chat.say(text)
        Conversation.objects.filter(id=chat.id).update(updated_at=timezone.now() - timedelta(age))

    listed = page.get("/conversations/list/").json()["html"]
    places = [listed.index(text) for text in ("今天", "你好", "过去 7 天", "谢谢", "请用搜索")]
    assert places == sorted(places)
    assert "我的行程" not in listed
    assert "我的行程" in page.get("/conversations/list/?search=我的行程").json()["html"]


def test_plans_that_were_replaced_elsewhere_look_so(page, employee):
    order, chat = employee.order(), employee.chat()
    chat.say(PLAN)
    assert 'data-state="open"' in cards_drawn(page, chat)[0]

    employee.post("plans/", json={"order": order["id"]}).raise_for_status()

    [card] = cards_drawn(page, chat)
    assert 'data-state="superseded"' in card
    assert "<button" not in card


def test_a_card_that_cannot_be_drawn_leaves_its_conversation_readable(page, employee):
    chat = employee.chat()
    chat.say(APPLY)
    Card.objects.filter(conversation=chat.id).update(kind="since_removed")

    assert "无法显示" in cards_drawn(page, chat)[0]
    assert page.get(f"/conversations/{chat.id}/").status_code == 200
