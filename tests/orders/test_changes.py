from apps.accounts.models import LegalEntity
from apps.core.models import AuditEntry
from apps.orders.models import Order, OrderRevision, OrderRule
from apps.orders.tasks import complete_past_trips
from tests.support.api import day, trip


def change(client, order, **changes):
    return client.post(f"orders/{order['id']}/change/", json=changes)


def test_each_kind_of_trip_has_its_legs(employee):
    table = [
        ({}, "return", "上海北京 北京上海"),
        ({"end_date": day(10)}, "same_day", "上海北京 北京上海"),
        ({"one_way": True, "end_date": None}, "one_way", "上海北京"),
        ({"stops": [{"city": "西安", "date": day(11)}]}, "multi_city", "上海北京 北京西安 西安上海"),
    ]
    for changes, kind, legs in table:
        order = employee.post("orders/", json=trip(**changes)).json()
        assert (order["kind"], " ".join(leg["origin"] + leg["destination"] for leg in order["legs"])) == (kind, legs)


def test_the_further_fields_are_refused_by_name(employee):
    for field, value in [
        ("stops", [{"city": "西安", "date": day(13)}]),
        ("stops", [{"city": "北京", "date": day(11)}]),
        ("stops", [{"city": "西安"}]),
        ("stops", "西安"),
        ("companions", ["无名氏"]),
        ("companions", ["colleague"] * 20),
        ("traveller", "colleague"),
        ("cost_centre", "NONE"),
        ("expected_cost", "-1"),
        ("expected_cost", "NaN"),
    ]:
        response = employee.post("orders/", json=trip(**{field: value}))
        assert (response.status_code, list(response.json())) == (400, [field]), value


def test_the_estimate_counts_every_traveller_at_their_own_standard(employee):
    order = employee.post("orders/", json=trip(companions="演示同事")).json()

    # Two nights at 500 and at 450; three days of 100 and 80 for each.
    assert order["estimate_parts"].items() >= {"hotels": "1900.00", "allowances": "1080.00"}.items()
    assert float(order["estimate"]) == sum(map(float, order["estimate_parts"].values()))


def test_a_companion_sees_the_trip_and_cannot_change_it(employee, colleague):
    order = employee.order(companions=["colleague"])

    assert colleague.get(f"orders/{order['id']}/").json()["actions"] == []
    assert change(colleague, order, purpose="x").status_code == 403


def test_an_assistant_loses_their_say_with_the_delegation(employee, colleague):
    given = employee.post("delegations/", json={"delegate": "colleague", "scope": "file"}).json()
    order = colleague.order(traveller="00001")
    employee.delete(f"delegations/{given['id']}/")

    assert colleague.post(f"orders/{order['id']}/cancel/").status_code == 403
    assert employee.post(f"orders/{order['id']}/cancel/").status_code == 200


def test_an_identical_live_order_is_recognised(employee):
    first = employee.order()["id"]

    again = employee.post("orders/", json=trip(purpose=" 拜访 客户"))

    assert (again.status_code, again.json()["id"]) == (200, first)
    assert len(employee.results("orders/")) == 1
    other = employee.post("orders/", json=trip(purpose="别的事")).json()
    assert change(employee, other, purpose="拜访客户").json()["duplicate_of"] == first


def test_the_approved_revision_stands_until_the_change_is_approved(employee, manager):
    order = employee.order(approver=manager)

    changed = change(employee, order, destination="成都", reason="客户在成都").json()

    assert (changed["status"], changed["destination"]) == ("approved", "北京")
    assert changed["pending_change"]["differences"][0] == {"field": "destination", "before": "北京", "after": "成都"}
    assert manager.results("approvals/")[0]["flags"] == ["is_change"]
    assert manager.post(f"orders/{order['id']}/approve/", json={"revision": 1}).status_code == 409
    assert manager.post(f"orders/{order['id']}/approve/", json={"revision": 2}).json()["destination"] == "成都"
    assert [each["status"] for each in employee.results(f"orders/{order['id']}/revisions/")] == ["approved"] * 2


def test_a_change_before_the_decision_is_logged_as_a_second_submission(employee):
    order = employee.order()

    change(employee, order, destination="三亚")

    submissions = AuditEntry.objects.filter(action="order.submitted", subject_id=order["id"]).order_by("id")
    assert [entry.data["revision"] for entry in submissions] == [1, 2]
    revisions = employee.results(f"orders/{order['id']}/revisions/")
    assert [each["status"] for each in revisions] == ["submitted", "withdrawn"]


def test_a_decision_that_names_no_revision_is_refused_once_the_order_has_changed(employee, manager):
    order = employee.order()
    change(employee, order, destination="三亚")

    assert manager.post(f"orders/{order['id']}/approve/").status_code == 409
    assert manager.post(f"orders/{order['id']}/approve/", json={"revision": 2}).json()["status"] == "approved"


def test_small_shifts_need_no_approval_and_do_not_add_up(employee, manager):
    order = employee.order(approver=manager)

    once = change(employee, order, start_date=day(11), end_date=day(13)).json()
    twice = change(employee, order, start_date=day(12), end_date=day(14)).json()

    assert (once["start_date"], once["pending_change"]) == (day(11), None)
    assert (twice["start_date"], twice["pending_change"]["start_date"]) == (day(11), day(12))
    assert employee.post(f"orders/{order['id']}/withdraw/").json()["pending_change"] is None
    assert manager.results("approvals/?waiting=true") == []


def test_an_entitys_own_tolerance_wins(employee, manager):
    OrderRule.objects.create(entity=LegalEntity.objects.get(), tolerance_days=0)

    assert change(employee, employee.order(approver=manager), end_date=day(13)).json()["pending_change"]


def test_a_past_trip_needs_its_reason_and_stays_flagged(employee, manager):
    past = {"start_date": day(-12), "end_date": day(-10)}
    assert list(employee.post("orders/", json=trip(**past)).json()) == ["start_date"]
    order = employee.order(**past, retroactive_reason="紧急抢修")

    assert manager.results("approvals/")[0]["flags"] == ["is_retroactive"]
    assert change(employee, order, project="朝阳", retroactive_reason="").json()["is_retroactive"]
    assert not employee.order(retroactive_reason="其实还没去")["is_retroactive"]


def test_a_trip_is_completed_only_when_it_is_over(employee, manager):
    to_come = employee.order(approver=manager)["id"]
    for end in (-8, -1):
        employee.order(approver=manager, start_date=day(end), end_date=day(end), retroactive_reason="紧急")

    complete_past_trips()

    assert employee.post(f"orders/{to_come}/complete/").status_code == 409
    assert list(Order.objects.order_by("id").values_list("status", flat=True)) == ["approved", "completed", "approved"]


def test_a_change_that_changes_nothing_is_refused(employee):
    assert change(employee, employee.order(), purpose="拜访客户").status_code == 400
    assert OrderRevision.objects.count() == 1
