"""A step or a flow that asks for two people gets two, whoever stands in for whom."""

import pytest

from apps.accounts.models import Department, User
from apps.approvals.models import Assignment
from apps.approvals.tasks import pass_on_stranded_approvals
from apps.core.models import AuditEntry
from tests.support.api import trip
from tests.support.approvals import flow, latest, named, waiting


def leave(*usernames):
    User.objects.filter(username__in=usernames).update(is_active=False)
    pass_on_stranded_approvals()


@pytest.fixture
def act(sign_in):
    def act(username, action="approve", **values):
        return sign_in(username).post(f"approvals/{latest().pk}/{action}/", json=values)

    return act


@pytest.fixture
def delegate(sign_in):
    return lambda who, to: sign_in(who).post("delegations/", json={"delegate": to, "scope": "approve"}).json()


@pytest.mark.parametrize("when", ["before it is sent", "while it waits", "after the other approved"])
def test_a_leavers_part_never_goes_to_the_other_approver(employee, people, act, when):
    flow(named(people["finance"], people["admin"], needs="all"))
    if when == "before it is sent":
        leave("finance")
    employee.order()
    if when == "while it waits":
        leave("finance")

    assert act("admin").json()["status"] == "pending"
    leave("finance")

    assert waiting() == ["manager"]
    assert act("admin").status_code == 409
    assert act("manager").json()["status"] == "approved"


def test_two_leavers_are_replaced_by_two_people(employee, people):
    flow(named(people["finance"], people["policy"], needs="all"))
    employee.order()
    leave("finance", "policy")
    assert waiting() == ["admin", "manager"]

    employee.order(purpose="离职之后")
    assert waiting() == ["admin", "manager"]


def test_with_no_second_person_it_waits_and_an_administrator_finds_one(employee, people, act):
    flow(named(people["finance"], people["admin"], needs="all"))
    employee.order()
    leave("finance", "manager")

    assert act("admin").json()["status"] == "pending"
    pass_on_stranded_approvals()
    assert people["admin"].notices.filter(title__contains="缺少审批人").count() == 1
    assert list(act("admin", "hand-over", to="admin").json()) == ["to"]
    act("admin", "hand-over", to="desk").raise_for_status()
    assert act("desk").json()["status"] == "approved"
    draft = employee.post("orders/", json=trip(purpose="另一趟")).json()["id"]
    assert "测试流程" in employee.post(f"orders/{draft}/submit/", json={"accept_conflicts": True}).json()["detail"]


def test_a_step_that_begins_with_an_empty_seat_still_needs_it(employee, people, act):
    flow(named(people["policy"]), named(people["finance"], people["desk"], needs="all"))
    employee.order()
    leave("finance", "manager", "admin")
    act("policy")

    assert act("desk").json()["status"] == "pending"
    User.objects.filter(username="admin").update(is_active=True)
    pass_on_stranded_approvals()
    assert act("admin").json()["status"] == "approved"


def test_one_person_whom_an_earlier_release_gave_both_parts_gives_one(employee, people, act):
    flow(named(people["finance"], people["admin"], needs="all"))
    employee.order()
    Assignment.objects.filter(approver=people["finance"]).update(approver=people["admin"], cause="escalated")
    latest().steps.update(seat_count=0)

    assert (act("admin").json()["status"], waiting()) == ("pending", ["manager"])


def test_a_delegate_gives_one_voice(employee, people, act, delegate):
    flow(named(people["finance"], people["policy"], needs="all"))
    delegate("finance", "colleague"), delegate("policy", "colleague")
    employee.order()

    assert act("colleague").json()["status"] == "pending"
    assert (act("colleague").status_code, waiting()) == (409, ["admin", "policy"])


def test_the_other_approver_is_no_delegate(employee, people, act, delegate):
    flow(named(people["finance"], people["policy"], needs="all"))
    delegate("finance", "policy")
    employee.order()

    assert (act("policy").json()["status"], waiting()) == ("pending", ["admin", "finance"])


@pytest.mark.parametrize("way", ["delegation", "hand-over"])
def test_standing_in_at_one_step_does_not_pass_ones_own(employee, people, act, delegate, way):
    flow("manager", named(people["finance"]))
    employee.order()
    delegate("manager", "finance") if way == "delegation" else act("manager", "hand-over", to="finance")

    assert (act("finance").json()["status"], waiting()) == ("pending", ["admin"])


def test_who_approved_one_step_stands_in_at_no_later_one(employee, people, act, delegate):
    flow("manager", named(people["finance"]))
    delegate("finance", "manager")
    employee.order()

    assert (act("manager").json()["status"], waiting()) == ("pending", ["admin", "finance"])
    assert "已批准过" in act("finance", "hand-over", to="manager").json()["to"][0]


def test_a_delegate_speaks_for_someone_whom_the_flow_means_twice(employee, people, act, delegate):
    Department.objects.update(head=people["manager"])
    flow("manager", "department_head")
    delegate("manager", "colleague")
    employee.order()

    assert act("colleague").json()["status"] == "approved"


def test_one_decision_counts_for_one_person(employee, people, act, delegate):
    both = people["finance"], people["policy"]
    flow(named(*both), named(*both, needs="all"))
    delegate("finance", "policy")
    employee.order()

    assert (act("policy").json()["status"], waiting()) == ("pending", ["admin", "finance"])


def test_with_nobody_else_one_person_decides_two_steps_and_that_is_recorded(employee, people, act):
    flow("manager", named(people["admin"]))
    leave("manager")
    employee.order()

    first = act("admin").json()

    assert (first["status"], "没有第二个人" in first["history"][-1]["text"]) == ("pending", True)
    assert AuditEntry.objects.filter(action="approval.asked_again").count() == 1
    assert act("admin").json()["status"] == "approved"


def test_a_delegate_cannot_give_the_approvers_part_away(employee, manager, sign_in, act, delegate):
    given = delegate("manager", "finance")
    employee.order()

    refused = act("finance", "hand-over", to="colleague")

    assert (refused.status_code, "演示经理" in refused.json()["detail"]) == (403, True)
    assert sign_in("finance").get(f"approvals/{latest().pk}/").json()["actions"] == ["approve", "reject", "return"]
    manager.delete(f"delegations/{given['id']}/")
    assert waiting() == ["manager"]
