from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.bookings.models import Booking, MoneyEntry
from apps.bookings.services import bookings_queue
from apps.bookings.tasks import settle_abandoned_bookings
from apps.policy.models import Standard
from apps.suppliers.demo.supplier import DemoSupplier
from apps.suppliers.interface import SupplierError
from apps.suppliers.registry import SUPPLIERS
from tests.support.scripted_model import Error


class Ledger(DemoSupplier):
    """A supplier that remembers what it sold, and whose hotel can misbehave."""

    def __init__(self):
        self.sold, self.hotel_rise, self.hotel_error = [], 0, None

    def quote(self, offer):
        quote = super().quote(offer)
        return quote.model_copy(update={"price": quote.price + self.hotel_rise}) if offer.kind == "hotel" else quote

    def book(self, offer, passenger, *, our_reference):
        if offer.kind == "hotel" and isinstance(self.hotel_error, SupplierError):
            raise self.hotel_error
        self.sold.append(offer.id)
        if offer.kind == "hotel" and self.hotel_error:
            raise self.hotel_error
        return super().book(offer, passenger, our_reference=our_reference)


@pytest.fixture
def supplier(monkeypatch):
    monkeypatch.setitem(SUPPLIERS, "demo", Ledger())
    return SUPPLIERS["demo"]


@pytest.fixture
def chat(employee, manager, supplier):
    employee.order(approver=manager)
    return employee.chat()


def statuses():
    return list(Booking.objects.order_by("id").values_list("status", flat=True))


def test_thirty_confirmations_at_once_buy_each_item_once(chat, supplier):
    card = chat.confirmation()

    with ThreadPoolExecutor(30) as pool:
        responses = sorted(pool.map(lambda _: chat.press(card, "confirm"), range(30)), key=lambda r: r.status_code)

    assert [response.status_code for response in responses] == [200] * 29 + [202]
    chat.answer_to(responses[-1])
    assert len(supplier.sold) == len(set(supplier.sold)) == 3
    assert str(sum(entry.amount for entry in MoneyEntry.objects.filter(payer="company"))) == card["values"]["total"]


def test_a_second_conversation_cannot_book_the_same_trip(chat, employee, supplier):
    other = employee.chat()
    first, second = chat.confirmation(), other.confirmation(option=2)
    chat.act(first, "confirm")

    assert other.press(second, "confirm").status_code == 409
    assert "已全部预订" in other.say("就订第一个方案").text
    assert len(supplier.sold) == 3


def test_the_card_waits_for_the_approval(employee, manager, supplier):
    order, chat = employee.order(), employee.chat()
    card = chat.confirmation()

    assert (chat.press(card, "confirm").status_code, statuses()) == (409, [])
    manager.post(f"orders/{order['id']}/approve/")
    chat.act(card, "confirm")
    assert statuses() == ["confirmed"] * 3


@pytest.mark.parametrize("change", ["cancelled", "stricter policy", "no document"])
def test_the_service_checks_again_at_the_moment_of_confirming(chat, employee, people, supplier, change):
    card = chat.confirmation()
    if change == "cancelled":
        employee.post(f"orders/{card['values']['order']}/cancel/")
    elif change == "stricter policy":
        Standard.objects.update(hotel_cap=100)
    else:
        people["employee"].documents.all().delete()

    assert chat.press(card, "confirm").status_code == 409
    assert statuses() == supplier.sold == []


def test_values_sent_with_a_confirmation_change_nothing(chat):
    card = chat.confirmation()

    chat.act(card, "confirm", {"total": "1.00", "items": card["values"]["items"][:1]})

    assert str(sum(booking.amount for booking in Booking.objects.all())) == card["values"]["total"]


def test_a_price_that_rose_buys_nothing(chat, supplier):
    card, supplier.hotel_rise = chat.confirmation(), 1

    shown = chat.act(card, "confirm").card("bookings")["values"]["bookings"]

    assert (statuses(), supplier.sold) == (["failed"] * 3, [])
    assert "涨到" in shown[0]["problem"]


def test_when_one_item_fails_only_that_one_is_offered_again(chat, supplier):
    card, supplier.hotel_error = chat.confirmation(), SupplierError("满房")

    assert "3 项中订好了 2 项" in chat.act(card, "confirm").text
    assert [item["kind"] for item in chat.confirmation()["values"]["items"]] == ["hotel"]


def test_a_lost_reply_is_unknown_and_never_bought_again(chat, supplier):
    """Fault 9."""
    card, supplier.hotel_error = chat.confirmation(), TimeoutError()

    chat.act(card, "confirm")

    assert statuses() == ["confirmed", "unknown", "confirmed"]
    assert chat.say("就订第一个方案").cards == []
    assert len(supplier.sold) == 3


def test_a_model_that_fails_after_the_purchase_repeats_nothing(chat, supplier, request):
    """Fault 9."""
    card = chat.confirmation()
    request.getfixturevalue("model").brain = Error(500)

    answer = chat.act(card, "confirm")

    assert "已全部订好" in answer.text
    assert len(supplier.sold) == 3


def test_what_a_dead_process_left_is_settled(chat, people):
    values = chat.confirmation()["values"]
    items = [item["id"] for item in values["items"]]
    out, hotel, _back = bookings_queue(user=people["employee"], order_id=values["order"], item_ids=items)
    Booking.objects.filter(id=out.pk).update(status="placing")
    Booking.objects.filter(id__in=[out.pk, hotel.pk]).update(updated_at=timezone.now() - timedelta(minutes=6))

    settle_abandoned_bookings()

    assert statuses() == ["unknown", "failed", "queued"]
