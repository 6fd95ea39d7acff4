from decimal import Decimal

import pytest
from django.db import transaction

from apps.accounts.models import Department, LegalEntity, User
from apps.accounts.services import person_left
from apps.approvals.models import Flow
from apps.approvals.routing import route_for
from apps.approvals.subjects import Case
from apps.orders.models import Order
from apps.policy.models import Standard
from tests.support.api import day, trip
from tests.support.approvals import flow, latest, named, waiting

FLOWS = "/admin/approvals/flow/"
SMALL = {"destination": "杭州", "end_date": day(10)}


def test_each_condition_picks_its_flow(people):
    sales = Department.objects.get(code="SALES")
    east = Department.objects.create(code="EAST", name="华东", parent=sales)
    other = LegalEntity.objects.create(name="另一家")
    table = [
        ({"entity": other}, {"entity": other}, {"entity": people["employee"].entity}),
        ({"department": sales}, {"department": east}, {"department": people["finance"].department}),
        ({"department": east}, {"department": east}, {"department": sales}),
        ({"amount_over": 5000}, {"amount": Decimal("5000.01")}, {"amount": Decimal(5000)}),
        ({"amount_over": 5000}, {"amount": None}, {"amount": Decimal(0)}),
        ({"amount_up_to": 5000}, {"amount": Decimal(5000)}, {"amount": None}),
        ({"breaches_policy": True}, {"breaches_policy": True}, {}),
        ({"is_abroad": False}, {}, {"is_abroad": True}),
        ({"is_retroactive": True}, {"is_retroactive": True}, {}),
    ]
    for conditions, fits, does_not in table:
        made = flow("manager", **conditions)
        taken = [route_for("order", Case(title="", requester=people["employee"], **each)) for each in (fits, does_not)]
        assert [route.flow == made for route in taken] == [True, False], conditions
        made.delete()


def test_a_flow_that_is_off_or_for_another_kind_is_passed_by(people):
    flow(named(people["finance"]), name="停用", is_active=False)
    flow(named(people["finance"]), name="别类", subject_kind="claim")
    Flow.objects.filter(subject_kind="order").delete()

    route = route_for("order", Case(title="", requester=people["employee"]))

    assert (route.flow, route.approvers) == (None, [people["manager"]])


@pytest.mark.parametrize(("needs", "after_one"), [("any", "approved"), ("all", "submitted")])
def test_steps_are_taken_in_order_by_any_or_all(employee, manager, sign_in, people, needs, after_one):
    flow("manager", named(people["finance"], people["policy"], needs=needs))
    order, finance = employee.order()["id"], sign_in("finance")

    assert finance.post(f"orders/{order}/approve/").status_code == 404
    assert manager.post(f"orders/{order}/approve/").json()["status"] == "submitted"
    assert waiting() == ["finance", "policy"]
    assert finance.post(f"orders/{order}/approve/").json()["status"] == after_one
    assert sign_in("policy").post(f"orders/{order}/approve/").status_code == (409 if needs == "any" else 200)
    assert Order.objects.get().status == "approved"


def test_nobody_is_asked_twice_and_a_later_edit_leaves_a_request_alone(employee, manager, sign_in):
    made = flow("manager", "department_head", {"who": "role", "role": "finance"})
    order = employee.order()["id"]
    made.delete()

    manager.post(f"orders/{order}/approve/")

    assert waiting() == ["finance"]
    assert sign_in("finance").post(f"orders/{order}/reject/", json={"reason": "x"}).json()["status"] == "rejected"


def test_the_demo_asks_the_administrator_too_for_a_trip_abroad(employee, manager):
    assert employee.order(approver=manager, destination="东京")["waiting_for"] == ["演示管理员"]


def test_only_a_small_trip_with_nothing_doubtful_passes_by_itself(employee):
    flow(amount_up_to=1000, passes_by_itself=True)

    assert employee.order(**SMALL)["status"] == "approved"
    assert "无需审批" in employee.results(f"orders/{Order.objects.get().pk}/timeline/")[0]["text"]
    doubtful = {
        "a conflict": {**SMALL, "destination": "苏州"},
        "large": {"start_date": day(30), "end_date": day(33)},
        "expected to be large": {**SMALL, "start_date": day(40), "end_date": day(40), "expected_cost": "1000.01"},
        "filed late": {**SMALL, "start_date": day(-3), "end_date": day(-3), "retroactive_reason": "忘了"},
    }
    for why, changes in doubtful.items():
        assert employee.order(**changes)["waiting_for"] == ["演示经理"], why


def test_a_rejected_trip_cannot_be_trimmed_until_it_passes_by_itself(employee, manager):
    flow(amount_up_to=1000, passes_by_itself=True)
    order = employee.order()["id"]
    manager.post(f"orders/{order}/reject/", json={"reason": "不必去"})

    assert employee.post(f"orders/{order}/change/", json=SMALL).json()["status"] == "submitted"


def test_nobody_approves_what_they_filed_or_travel_on(employee, manager, people):
    employee.order(companions=["manager"])
    assert waiting() == ["admin"]

    employee.post("delegations/", json={"delegate": "manager", "scope": "file"})
    filed = manager.order(traveller="employee", start_date=day(30), end_date=day(31))["id"]
    assert waiting() == ["admin"]
    assert manager.post(f"orders/{filed}/approve/").status_code == 403

    flow(named(people["employee"], people["finance"], needs="all"))
    employee.order(start_date=day(50), end_date=day(51))
    assert waiting() == ["finance", "manager"]


def test_an_administrator_has_no_say_in_their_own(sign_in, people):
    User.objects.filter(username="admin").update(manager=people["finance"])
    admin = sign_in("admin")
    admin.order()

    assert admin.post(f"approvals/{latest().pk}/approve/").status_code == 403
    assert admin.post(f"approvals/{latest().pk}/hand-over/", json={"to": "policy"}).status_code == 403


def test_a_step_with_nobody_in_it_escalates_to_a_second_person(employee, manager):
    User.objects.filter(username="finance").update(is_active=False)
    flow("manager", {"who": "role", "role": "finance"})

    employee.order(approver=manager)

    assert waiting() == ["admin"]


def test_with_nobody_to_approve_the_order_stays_a_draft_and_says_why(sign_in):
    admin = sign_in("admin")
    order = admin.post("orders/", json=trip()).json()["id"]

    response = admin.post(f"orders/{order}/submit/")

    assert (response.status_code, Order.objects.get().status) == (409, "draft")
    assert "直属上级" in response.json()["detail"]


def flow_form(*steps, **fields):
    form = {"name": "新流程", "position": 1, "is_active": "on", "steps-TOTAL_FORMS": len(steps), **fields}
    for index, step in enumerate(steps):
        step = {"position": index + 1, "needs": "any", **step}
        form |= {f"steps-{index}-{name}": value for name, value in step.items()}
    return {**form, "steps-INITIAL_FORMS": 0}


def test_staff_edit_a_flow_and_preview_it(employee, people, client):
    client.force_login(people["policy"])
    steps = [{"who": "manager"}, {"who": "people", "people": "演示财务，00006", "needs": "all"}]
    assert client.post(f"{FLOWS}add/", flow_form(*steps, amount_over="3000")).status_code == 302
    assert "演示差旅专员, 演示财务" in client.get(f"{FLOWS}{Flow.objects.get(position=1).pk}/change/").text
    draft = employee.post("orders/", json=trip()).json()["number"]

    def preview(**query):
        return client.get(f"{FLOWS}preview/", {"kind": "order", **query}).text

    assert all(name in preview(number=draft) for name in ("新流程", "演示经理", "演示财务", "演示差旅专员"))
    assert "演示财务" not in preview(person="employee", amount="3000")
    assert "没有这个编号" in preview(number="T9")
    assert "无名氏" in preview(person="无名氏")


def test_a_flow_that_could_not_work_is_refused(people, client):
    client.force_login(people["policy"])
    before = Flow.objects.count()

    for form, says in [
        (flow_form(), "至少"),
        (flow_form(passes_by_itself="on"), "上限"),
        (flow_form({"who": "manager"}, passes_by_itself="on", amount_up_to=5), "不能有审批环节"),
        (flow_form({"who": "manager"}, amount_over=9, amount_up_to=5), "没有金额"),
        (flow_form({"who": "role"}), "必须填写"),
        (flow_form({"who": "manager", "people": "finance"}), "才生效"),
        (flow_form({"who": "people", "people": "无名氏"}), "“无名氏”"),
    ]:
        assert says in client.post(f"{FLOWS}add/", form).text, says
    assert Flow.objects.count() == before


def test_new_steps_are_saved_as_they_are_shown(people, client):
    client.force_login(people["policy"])
    untouched = {"position": "", "who": "manager"}

    for name, steps, fields, saved in [
        ("一步", [untouched], {}, ["manager"]),
        ("两步", [untouched, {"position": 2, "who": "department_head"}], {}, ["manager", "department_head"]),
        ("接续", [{"position": 10, "who": "department_head"}, untouched], {}, ["department_head", "manager"]),
        ("免审", [untouched], {"passes_by_itself": "on", "amount_up_to": 5}, []),
    ]:
        assert client.post(f"{FLOWS}add/", flow_form(*steps, name=name, **fields)).status_code == 302, name
        assert [step.who for step in Flow.objects.get(name=name).steps.all()] == saved


def test_a_flow_that_names_a_leaver_says_who_and_can_be_found(people, client):
    flow(named(people["finance"]))
    with transaction.atomic():
        User.objects.filter(username="finance").update(is_active=False)
        person_left(user=people["finance"], actor=None)
    client.force_login(people["policy"])
    notice, has_left = people["policy"].notices.get(), "演示财务已离职"

    found = client.get(notice.link)

    assert ([each.name for each in found.context["cl"].result_list], notice.body) == (["测试流程"], "测试流程")
    assert has_left in found.text
    assert "指定了离职人员的审批流程" in client.get("/admin/").text
    assert has_left in client.get(f"{FLOWS}preview/", {"kind": "order", "person": "employee"}).text
    assert has_left in client.post(f"{FLOWS}add/", flow_form({"who": "people", "people": "演示财务"})).text


@pytest.mark.parametrize(
    ("bands", "least", "strictest"),
    [
        ([(5000, None), (20000, None)], 100, 0),
        ([(20000, None), (5000, None)], 100, 0),
        ([(5000, 20000), (20000, 50000)], 100, 1),
        ([(None, 5000), (5000, 50000), (None, None)], 100, 2),
        ([(5000, 50000), (None, None)], 100, 0),
        ([(5000, 50000), (None, None)], 60000, 1),
    ],
)
def test_an_unknown_cost_takes_the_strictest_flow_that_it_could_reach(people, bands, least, strictest):
    Flow.objects.all().delete()
    flows = [
        flow("manager", name=str(n), position=n, amount_over=over, amount_up_to=up_to)
        for n, (over, up_to) in enumerate(bands)
    ]
    case = Case(title="", requester=people["employee"], amount=Decimal(least), has_unknown_cost=True)

    assert route_for("order", case).flow == flows[strictest]


@pytest.mark.parametrize(
    ("missing", "why"),
    [({"hotel_cap": None}, "住宿标准"), ({"meal_allowance": None}, "每日补助"), (None, "住宿标准")],
)
def test_a_trip_with_no_standard_is_not_small(employee, manager, people, client, missing, why):
    flow(named(people["finance"]), name="大额", amount_over=5000)
    flow(name="小额", position=2, amount_up_to=5000, passes_by_itself=True)
    draft = employee.post("orders/", json=trip(destination="杭州")).json()["id"]
    if missing:
        Standard.objects.filter(grade=people["employee"].grade).update(**missing)
    else:
        Standard.objects.all().delete()
    client.force_login(people["employee"])

    page = client.post(f"/trips/{draft}/", {"action": "submit"}, follow=True).text

    assert (latest().flow_name, latest().flags, waiting()) == ("大额", ["has_unknown_cost"], ["finance"])
    assert all(words in page for words in (why, "至少", "最严格"))
    client.force_login(User.objects.get(username="finance"))
    sheet = client.get(latest().inbox_url).text
    assert (why in sheet, "至少" in sheet, "符合标准" in sheet) == (True, True, False)


def test_an_allowance_that_the_company_never_pays_is_not_unknown(employee):
    flow(amount_up_to=1000, passes_by_itself=True)
    Standard.objects.update(transport_allowance=None)

    assert employee.order(**SMALL)["status"] == "approved"
