from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.accounts.models import Delegation, Department, User
from apps.accounts.tasks import deactivate_leavers
from apps.approvals.delegations import delegation_add
from apps.approvals.models import Flow
from apps.bookings.models import Booking
from apps.core.models import AuditEntry
from apps.expenses.finance.advances import advance_record
from apps.expenses.models import Claim, Recovery
from apps.leaving.models import leaver_url
from apps.orders.models import Order
from tests.support.api import day
from tests.support.bookings import Person, Trip
from tests.support.claims import HOTEL, TRAIN, decide, line_for, submitted
from tests.support.invoices import pdf

LEAVERS = "/admin/leaving/leaver/"


@pytest.fixture
def last_day(tmp_path):
    def set_last_day(username, value):
        (tmp_path / "people.csv").write_text(f"username,left_on\n{username},{value}\n")
        call_command("import_people", tmp_path / "people.csv")

    return set_last_day


def lend(people, amount=500):
    terms = {"amount": Decimal(amount), "paid_on": timezone.localdate(), "purpose": "备用金"}
    return advance_record(user=people["finance"], payee=people["employee"], **terms)


def sections(reader, leaver):
    return {holding.name: rows for holding, rows in Person(reader).get(leaver_url(leaver)).context["sections"]}


def press(reader, leaver, action, **values):
    return Person(reader).post(leaver_url(leaver), {"action": action, **values}, follow=True).text


def notices(reader, leaver):
    return list(reader.notices.filter(link=leaver_url(leaver)).order_by("id").values_list("title", "body"))


def test_each_role_sees_what_is_open_for_it(people, last_day):
    leaver = people["employee"]
    booked = Trip(people).book()
    lend(people)
    delegation_add(user=leaver, delegate=people["colleague"], scope="file")
    last_day("employee", day(-1))

    assert {name: len(rows) for name, rows in sections(people["desk"], leaver).items()} == {
        "bookings": len(booked), "trips": 1,
    }  # fmt: skip
    assert list(sections(people["finance"], leaver)) == ["bookings", "trips", "advances"]
    assert list(sections(people["admin"], leaver)) == ["bookings", "trips", "advances", "delegations"]
    assert "借款" not in Person(people["desk"]).get(LEAVERS).text
    assert "未结清的借款 1" in Person(people["finance"]).get(LEAVERS).text
    assert "取消此行程" not in Person(people["finance"]).get(leaver_url(leaver)).text
    assert [Person(people[name]).get(leaver_url(leaver)).status_code for name in ("manager", "policy")] == [403, 403]
    assert Person(people["desk"]).get(leaver_url(people["colleague"]))["Location"] == LEAVERS


def test_staff_are_told_of_the_day_its_coming_and_a_change_of_mind(people, last_day):
    leaver = people["employee"]
    Trip(people, planned=False)
    lend(people)

    last_day("employee", day(3))
    last_day("employee", day(3))
    ((title, body),) = notices(people["desk"], leaver)
    assert "演示员工 (00001) 将于" in title
    assert (body, notices(people["finance"], leaver)[0][1]) == ("未结束的行程 1", "未结清的借款 1")
    assert "在离职日期之后才结束" in sections(people["desk"], leaver)["trips"][0].facts

    last_day("employee", "")
    assert notices(people["finance"], leaver)[-1][0] == "演示员工 (00001) 不再离职"

    User.objects.filter(id=leaver.pk).update(left_on=day(-1))
    deactivate_leavers()
    assert notices(people["desk"], leaver)[-1] == ("演示员工 (00001) 已离职，尚有未了事项", "未结束的行程 1")
    assert notices(people["admin"], leaver) == []


def test_nobody_hears_of_a_leaver_with_nothing_open_and_administrators_stand_in_for_a_role(people, last_day):
    lend(people)
    for name in ("colleague", "finance", "employee"):
        last_day(name, day(-1))

    assert [notices(each, people["colleague"]) for each in people.values()] == [[]] * len(people)
    assert notices(people["admin"], people["employee"])[0][1] == "未结清的借款 1"


def test_the_desk_winds_up_a_trip_and_its_bookings(people, last_day):
    leaver, desk, trip = people["employee"], Person(people["desk"]), Trip(people)
    trip.book()
    last_day("employee", day(1))
    press(people["desk"], leaver, "call_off", id=trip.id)
    last_day("employee", day(-1))
    press(people["finance"], leaver, "call_off", id=trip.id)
    assert Order.objects.get(id=trip.id).status == "approved"
    assert "有未了事项的离职人员" in desk.get("/admin/").text

    assert "已不再参加" in press(people["desk"], leaver, "call_off", id=trip.id)
    for row in sections(people["desk"], leaver)["bookings"]:
        desk.post(row.link, {"action": "cancel", "fee": desk.get(row.link).context["cancelling"]["fee"]})

    assert Order.objects.get(id=trip.id).status == "cancelled"
    assert not any(each.is_live for each in Booking.objects.all())
    assert sections(people["desk"], leaver) == {}
    assert list(desk.get(LEAVERS, {"state": "open"}).context["cl"].result_list) == []


def test_a_companion_who_has_left_is_taken_off_and_the_trip_goes_on(people, last_day):
    trip = Trip(people, planned=False, companions=["colleague"])
    last_day("colleague", day(-1))
    (row,) = sections(people["desk"], people["colleague"])["trips"]

    press(people["desk"], people["colleague"], row.action.name, id=row.action.record_id)

    order = Order.objects.get(id=trip.id)
    assert (row.action.label, order.status, order.revision.companions) == ("从此行程中移除", "approved", [])


def test_finance_sees_what_is_owed_and_closes_a_returned_claim(people, employee, manager, upload, last_day):
    leaver = people["employee"]
    hotel, _unclaimed = upload(employee, HOTEL.pdf(), pdf([TRAIN.sheet()]))
    claim = submitted(employee, line_for(hotel), explanation="客户指定")
    decide(manager, "return", reason="请补充")
    Recovery.objects.create(claim_id=claim["id"], amount=Decimal("139.50"))
    lend(people)
    last_day("employee", day(-1))

    page = Person(people["finance"]).get(leaver_url(leaver))
    assert (page.context["owed"], len(sections(people["finance"], leaver)["invoices"])) == (Decimal("639.50"), 2)
    press(people["desk"], leaver, "close_claim", id=claim["id"])
    assert Claim.objects.get(id=claim["id"]).status == "returned"
    assert "已关闭" in press(people["finance"], leaver, "close_claim", id=claim["id"])
    assert list(sections(people["finance"], leaver)) == ["advances", "recoveries", "invoices"]


def test_an_administrator_sees_what_they_approve_and_names_a_successor(people, last_day):
    leaver, admin = people["manager"], people["admin"]
    Trip(people, approved=False, planned=False)
    Flow.objects.create(name="大额").steps.create(position=1, who="people", people=[leaver.pk])
    Department.objects.filter(code="SALES").update(head=leaver)
    delegation = delegation_add(user=people["colleague"], delegate=leaver, scope="file")
    last_day("manager", day(5))
    assert list(sections(admin, leaver)) == ["requests", "delegations", "flows", "reports", "departments"]
    assert "指定其审批的流程 1 · 其下属 2" in Person(admin).get(LEAVERS).text

    for action, values in (("reassign", {"successor": "desk"}), ("end_delegation", {"id": delegation.pk})):
        assert "只有管理员" in press(people["desk"], leaver, action, **values)
    assert "在职的同事" in press(admin, leaver, "reassign", successor="manager")
    assert "张三" in press(admin, leaver, "reassign", successor="张三")
    press(admin, leaver, "reassign", successor="演示同事")
    press(admin, leaver, "end_delegation", id=delegation.pk)

    managers = dict(User.objects.values_list("username", "manager__username"))
    assert (managers["employee"], managers["colleague"]) == ("colleague", "admin")
    assert Department.objects.get(code="SALES").head == people["colleague"]
    assert (Delegation.objects.count(), AuditEntry.objects.get(action="delegation.ended").actor) == (0, admin)
    assert "已处理完毕" in press(admin, leaver, "end_delegation", id=delegation.pk)
    assert "已处理完毕" in press(admin, leaver, "call_off", id="9" * 30)


def test_a_successor_who_would_report_in_a_circle_changes_nothing(people, last_day):
    User.objects.create_user("junior", manager=people["employee"])
    last_day("manager", day(-1))

    assert "循环" in press(people["admin"], people["manager"], "reassign", successor="junior")
    assert people["manager"].reports.count() == 2


def test_the_list_puts_open_work_first_in_the_same_few_queries(people, last_day):
    lend(people)
    last_day("employee", day(-30))
    finance = Person(people["finance"])
    with CaptureQueriesContext(connection) as few:
        finance.get(LEAVERS)
    count = len(few)
    User.objects.bulk_create(User(username=f"gone{each}", is_active=False, left_on=day(-1)) for each in range(30))

    with CaptureQueriesContext(connection) as many:
        listed = finance.get(LEAVERS).context["cl"].result_list

    assert (listed[0].username, len(listed), len(many)) == ("employee", 31, count)
