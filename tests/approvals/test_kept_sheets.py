"""A request keeps the sheet that it was decided on."""

import pytest

from apps.accounts.models import User
from apps.approvals.models import Sheet
from apps.policy.models import Standard
from tests.support.api import day
from tests.support.approvals import flow, latest, named
from tests.support.claims import MIDDLE, drafted

ENGLISH = {"Accept-Language": "en"}


def sheets(reader, approval):
    return [reader.get(f"approvals/{approval.pk}/", headers=headers).json()["sheet"] for headers in ({}, ENGLISH)]


def taxi(amount):
    return [{"kind": "other", "date": str(MIDDLE), "amount": amount, "description": f"打车{amount}"}]


def submit_claim(employee):
    claim = drafted(employee, *taxi("36"))["id"]
    employee.post(f"claims/{claim}/submit/", json={"explanation": "发票丢了"}).raise_for_status()
    return f"claims/{claim}/"


@pytest.mark.parametrize("ending", ["return", "withdraw"])
def test_a_claims_later_edits_are_not_shown(employee, manager, people, client, ending):
    claim, approval = submit_claim(employee), latest()
    seen = sheets(manager, approval)
    if ending == "return":
        manager.post(f"approvals/{approval.pk}/return/", json={"reason": "请补发票"}).raise_for_status()
    else:
        employee.post(f"{claim}withdraw/").raise_for_status()

    employee.put(claim, json={"lines": taxi("999")}).raise_for_status()

    client.force_login(people["manager"])
    page = client.get(approval.inbox_url).text
    assert ("打车36" in page, "打车999" in page) == (True, False)
    assert sheets(manager, approval) == seen
    assert seen[0][0]["heading"] != seen[1][0]["heading"]
    employee.post(f"{claim}submit/", json={"explanation": "改了"}).raise_for_status()
    assert sheets(manager, approval) == seen
    assert "打车999" in str(sheets(manager, latest()))


@pytest.mark.parametrize("verdict", ["approve", "reject", "return"])
def test_a_trip_keeps_its_standard_and_conflicts(employee, manager, verdict):
    other = employee.order(destination="成都")
    order, approval = employee.order()["id"], latest()
    seen = sheets(manager, approval)
    manager.post(f"orders/{order}/{verdict}/", json={"reason": "x"}).raise_for_status()

    employee.post(f"orders/{other['id']}/cancel/")
    Standard.objects.update(hotel_cap=1)
    User.objects.filter(username="employee").update(name="改了名")
    employee.post(f"orders/{order}/change/", json={"end_date": day(15)}).raise_for_status()

    assert other["number"] in str(seen)
    assert sheets(manager, approval) == seen
    note = manager.get(f"approvals/{approval.pk}/").json()["sheet_note"]
    assert ("演示经理" in note, "第 2 版" in note) == (True, verdict != "return")


def test_each_approver_keeps_what_they_saw(employee, manager, sign_in, people):
    flow("manager", named(people["finance"]))
    order, approval, finance = employee.order(approver=manager)["id"], latest(), sign_in("finance")
    other = employee.order(destination="成都")["number"]

    assert other in str(sheets(finance, approval))
    finance.post(f"orders/{order}/approve/").raise_for_status()

    assert [other in str(sheets(reader, approval)) for reader in (manager, finance)] == [False, True]


def test_a_request_with_no_copy_says_what_it_shows(employee, manager):
    decided, waiting = employee.order(approver=manager) and latest(), submit_claim(employee)
    Sheet.objects.all().delete()

    shown = manager.get(f"approvals/{decided.pk}/").json()
    assert ("没有留存" in shown["sheet_note"], "拜访客户" in str(shown["sheet"])) == (True, True)
    assert manager.get(f"approvals/{latest().pk}/").json()["sheet_note"] == ""
    employee.post(f"{waiting}withdraw/")
    employee.put(waiting, json={"lines": taxi("999")}).raise_for_status()
    assert "打车36" in str(sheets(manager, latest()))
