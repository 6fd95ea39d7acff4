from dataclasses import replace
from datetime import timedelta

import pytest

from apps.expenses.models import Claim
from apps.orders.models import Traveller
from tests.support.claims import HOTEL, MIDDLE, TRAIN, past_trip
from tests.support.invoices import pdf, taxi_sheet


@pytest.fixture
def page(employee, manager, people, client):
    """Of a draft that was begun from its trip's page."""
    order = past_trip(employee, manager)
    client.force_login(people["employee"])
    assert "报销这趟行程" in client.get(f"/trips/{order}/").text
    return client.post("/claims/", {"order": order, "action": "propose"}).url


def press(client, page, action, **filled_in):
    claim = Claim.objects.get()
    shown = {"version": claim.version, "allowances": [order.pk for order in claim.allowance_orders.all()]}
    return client.post(page, {"action": action, **shown, **filled_in}, follow=True).text


def test_days_ticked_just_before_submitting_count_and_a_second_press_opens_the_same_draft(page, client):
    assert client.post("/claims/", {"action": "propose"}).url == page

    assert "¥360" in press(client, page, "submit", total="540.00", personal=MIDDLE, explanation="周三休假")

    assert Claim.objects.values_list("status", "claimed", "explanation").get() == ("draft", 360, "周三休假")
    press(client, page, "submit", total="360.00", personal=MIDDLE)
    assert "没有可报销" in client.post("/claims/", {"action": "propose"}, follow=True).text
    assert Claim.objects.get().status == "submitted"


def test_new_invoices_join_a_draft_unless_they_are_not_of_its_trip(page, client, employee, upload):
    upload(employee, TRAIN.xml(), replace(HOTEL, date=MIDDLE.replace(year=2020, day=1)).xml())

    shown = press(client, page, "gather")

    assert [line.kind for line in Claim.objects.get().lines.all()] == ["train", "meal_allowance", "transport_allowance"]
    assert "不属于这趟行程" in shown


def test_a_line_form_keeps_bad_input_and_counts_once(page, client):
    line = {"version": Claim.objects.get().version, "kind": "meal", "date": MIDDLE, "amount": "35", "currency": "cny"}

    refused = client.post(f"{page}lines/new/", line | {"amount": "三十五", "description": "午饭"})
    statuses = [client.post(f"{page}lines/new/", line).status_code for _twice in range(2)]

    assert (list(refused.context["form"].errors), "午饭" in refused.text) == (["amount"], True)
    assert (statuses, Claim.objects.get().claimed) == ([302, 400], 575)
    client.post(f"{page}lines/1/", {"version": Claim.objects.get().version, "action": "remove"})
    assert Claim.objects.get().claimed == 540


def test_a_draft_opens_after_its_payee_is_taken_off_the_trip(page, client, people):
    Traveller.objects.update(user=people["colleague"])

    assert "没有补助" in client.get(page).text
    assert "没有可报销" in press(client, page, "submit", total="540.00")


def test_an_upload_joins_the_line_that_waits_for_it_and_brings_no_other_trip(page, client, employee, manager, upload):
    earlier = MIDDLE - timedelta(14)
    past_trip(employee, manager, start_date=str(earlier), end_date=str(earlier))
    line = {
        "version": Claim.objects.get().version,
        "kind": "transport",
        "date": MIDDLE,
        "amount": "58",
        "currency": "CNY",
    }
    client.post(f"{page}lines/new/", line)
    slip, _ticket = upload(employee, pdf([taxi_sheet(date=MIDDLE)]), replace(TRAIN, date=earlier).xml())

    press(client, page, "gather")

    assert [each.invoice_id for each in Claim.objects.get().lines.all() if not each.is_allowance] == [slip["id"]]
