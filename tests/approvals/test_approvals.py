import pytest

from apps.accounts.models import User
from apps.approvals.models import Approval, Assignment, Step
from apps.approvals.tasks import pass_on_stranded_approvals
from apps.orders.models import Order
from tests.support.api import trip


def approvers():
    return sorted(Assignment.objects.values_list("approver__username", flat=True))


def test_a_manager_who_has_left_is_passed_over(employee):
    User.objects.filter(username="manager").update(is_active=False)
    employee.order()

    assert approvers() == ["admin"]


def test_with_nobody_to_approve_the_order_stays_a_draft_and_says_why(sign_in):
    admin = sign_in("admin")
    order = admin.post("orders/", json=trip()).json()["id"]

    response = admin.post(f"orders/{order}/submit/")

    assert (response.status_code, Order.objects.get().status) == (409, "draft")
    assert "直属上级" in response.json()["detail"]


def test_a_manager_gains_the_admin_with_their_first_request(employee, people, client):
    User.objects.filter(username="employee").update(manager=people["colleague"])
    client.force_login(people["colleague"])
    assert client.get("/admin/approvals/approval/").status_code == 302

    employee.order()

    assert "拜访客户" in client.get("/admin/approvals/approval/").text


@pytest.mark.parametrize(("needs", "after_one"), [("any", "approved"), ("all", "submitted")])
def test_steps_are_taken_in_order_by_any_or_all(employee, manager, sign_in, people, needs, after_one):
    order = employee.order()["id"]
    step = Step.objects.create(approval=Approval.objects.get(), position=2, needs=needs)
    for name in ("finance", "policy"):
        Assignment.objects.create(step=step, approver=people[name])
    finance = sign_in("finance")

    assert finance.post(f"orders/{order}/approve/").status_code == 409
    assert manager.post(f"orders/{order}/approve/").json()["status"] == "submitted"
    assert finance.post(f"orders/{order}/approve/").json()["status"] == after_one
    sign_in("policy").post(f"orders/{order}/approve/")
    assert Order.objects.get().status == "approved"


def test_rejecting_in_the_admin_needs_a_reason_and_tells_the_chat(employee, people, client):
    chat = employee.chat()
    chat.act(
        chat.say("下周三去北京出差，周五回，<b>拜访客户</b>").card("order_form"), "submit", {"purpose": "<b>x</b>"}
    )
    page = f"/admin/approvals/approval/{Approval.objects.get().pk}/change/"
    client.force_login(people["manager"])

    refused = client.post(page, {"decision": "reject", "reason": " "})
    assert "请说明原因" in refused.text
    assert "&lt;b&gt;x&lt;/b&gt;" in refused.text
    assert "<b>x" not in refused.text
    client.post(page, {"decision": "reject", "reason": "改为线上会议"})

    assert Order.objects.get().status == "rejected"
    assert "改为线上会议" in chat.events()[-1]["data"]["text"]


def test_several_are_approved_at_once_but_only_ones_own(employee, sign_in, people, client):
    employee.order()
    employee.order()
    others = sign_in("finance").order()
    client.force_login(people["manager"])
    everything = list(Approval.objects.order_by("id").values_list("id", flat=True))

    client.post("/admin/approvals/approval/", {"action": "approve_selected", "_selected_action": everything})

    assert list(Order.objects.values_list("status", flat=True)) == ["submitted", "approved", "approved"]
    assert others["number"] not in client.get("/admin/approvals/approval/").text
    assert (
        client.post(f"/admin/approvals/approval/{everything[-1]}/change/", {"decision": "approve"}).status_code == 404
    )


def test_what_waited_for_a_leaver_is_passed_on(employee, sign_in):
    order = employee.order()["id"]
    User.objects.filter(username="manager").update(is_active=False)

    pass_on_stranded_approvals()

    assert sign_in("admin").post(f"orders/{order}/approve/").json()["status"] == "approved"
