from decimal import Decimal

import pytest

from apps.bookings.models import Booking
from apps.orders.models import NamedItem, Order
from apps.policy.models import Standard
from tests.support.api import PLAN
from tests.support.bookings import price, statuses


def cap_hotels():
    Standard.objects.exclude(hotel_cap=None).update(hotel_cap=100, hotel_breach="approval")


def asked(trip, **more):
    cap_hotels()
    checkout = trip.checkout(**more)
    trip.me.send(f"checkouts/{checkout['id']}/ask_approval/", reason="会场就在这家")
    return checkout


def state(trip, checkout):
    return trip.me.read(f"checkouts/{checkout['id']}/")["approval"]


def test_the_approver_is_asked_for_the_excess_and_not_the_whole_price(trip):
    before = Order.objects.get().revision
    (hotel,) = asked(trip, only=["hotel"])["items"]

    revision, excess = Order.objects.get().pending_revision, price(hotel) - 200
    assert (Decimal(hotel["excess"]), revision.named_items.get().excess) == (excess, excess)
    assert (Decimal(revision.estimate_parts["items"]), before.estimate_parts["items"]) == (excess, "0.00")


def test_what_was_approved_is_offered_even_after_another_part_is_booked(trip):
    checkout = asked(trip)
    assert (state(trip, checkout), "正在等待审批" in trip.page()) == ("waiting", True)
    trip.book("outbound")
    trip.approve()

    assert (state(trip, checkout), "预订已批准的项目" in trip.page()) == ("approved", True)
    renewed = trip.me.send(f"checkouts/{checkout['id']}/renew/")
    assert [item["title"] for item in renewed["items"]] == [item["title"] for item in checkout["items"][1:]]
    trip.confirm(renewed)
    assert (statuses(), "预订已批准的项目" in trip.page()) == (["confirmed"] * 3, False)


@pytest.mark.parametrize(("action", "outcome"), [("reject", "rejected"), ("withdraw", "withdrawn")])
def test_once_it_is_refused_or_withdrawn_no_page_says_that_it_waits(trip, action, outcome):
    checkout = asked(trip, only=["hotel"])

    (trip.me if action == "withdraw" else trip.manager).send(f"orders/{trip.id}/{action}/", reason="太贵")

    section = trip.page().partition('id="bookings"')[2].partition("</section>")[0]
    assert (state(trip, checkout), "未获批准" in section, "等" in section) == (outcome, action == "reject", False)
    assert "重新申请" in trip.me.get(f"/checkouts/{checkout['id']}/").text


@pytest.fixture
def waiting(employee, manager):
    """A conversation in which a hotel that no plan had was sent for approval."""
    employee.order(approver=manager)
    chat = employee.chat()
    chat.act(chat.confirmation(), "confirm")
    cap_hotels()
    others = chat.say("换一家酒店").card("booking_change")
    assert {row["compliance"] for row in others["values"]["options"]} == {"breach"}
    assert others["values"]["found"] > len(others["values"]["options"])
    card = chat.act(others, "choose", {"option": 6}).card("booking_confirm")
    chat.act(card, "ask_approval", {"reason": "会场就在这家"})
    return chat, card["values"]["order"], card["values"]["items"][0]["title"]


@pytest.mark.parametrize("in_english", [False, True])
def test_after_the_approval_the_chat_leads_to_the_hotel_that_was_approved(waiting, manager, in_english):
    chat, order, hotel = waiting
    assert "等待审批" in chat.say("就订这个方案").text
    manager.post(f"orders/{order}/approve/").raise_for_status()

    notice = chat.events()[-1]["data"]
    assert hotel in notice["text"]
    words = f"Book this plan (T{order:06})" if in_english else notice["suggestions"][0]
    chat.act(chat.say(words).card("booking_confirm"), "confirm")

    booking = Booking.objects.first()
    assert (f"demo:{booking.offer.id}", booking.status) == (NamedItem.objects.get().key, "confirmed")


def test_a_new_plan_keeps_the_hotel_that_was_approved(waiting, manager):
    chat, order, hotel = waiting
    manager.post(f"orders/{order}/approve/").raise_for_status()

    options = chat.say(PLAN).card("plans")["values"]["options"]

    assert {option["items"][1]["title"] for option in options} == {hotel}


def test_after_a_rejection_the_chat_says_so(waiting, manager):
    chat, order, hotel = waiting
    manager.post(f"orders/{order}/reject/", json={"reason": "太贵"}).raise_for_status()

    assert all(each in chat.events()[-1]["data"]["text"] for each in (hotel, "没有批准", "太贵"))
    assert "未获批准" in chat.say("就订这个方案").text
