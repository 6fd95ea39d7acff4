from datetime import timedelta

from apps.orders.conflicts import clash_between
from apps.orders.trip import TripRequest
from apps.places.selectors import city_get
from tests.support.api import day, today, trip


def journey(route, start, end, *, one_way=False):
    origin, destination = map(city_get, route.split())
    return TripRequest(origin, destination, today() + timedelta(start), today() + timedelta(end), "x", one_way=one_way)


def test_what_counts_as_a_conflict_and_how_badly(company):
    beijing, stays_in_urumqi = journey("上海 北京", 10, 12), journey("上海 乌鲁木齐", 10, 12, one_way=True)
    table = [
        (beijing, journey("上海 成都", 13, 14), None),
        (journey("上海 杭州", 10, 10), journey("上海 南京", 11, 11), None),
        (beijing, beijing, ("identical", "high")),
        (beijing, journey("上海 成都", 11, 14), ("overlap", "high")),
        (beijing, journey("上海 成都", 11, 11), ("overlap", "high")),
        (beijing, journey("北京 天津", 11, 11), ("side_trip", "low")),
        (beijing, journey("上海 杭州", 12, 13), ("shared_day", "medium")),
        (beijing, journey("广州 深圳", 12, 13), ("short_gap", "high")),
        (stays_in_urumqi, journey("上海 北京", 13, 14), ("short_gap", "medium")),
        (stays_in_urumqi, journey("上海 北京", 14, 15), None),
        (stays_in_urumqi, journey("乌鲁木齐 西安", 12, 14), None),
        (journey("上海 纽约", 10, 12, one_way=True), journey("上海 北京", 13, 14), ("short_gap", "high")),
    ]
    for one, other, expected in table:
        for clash in (clash_between(one, other), clash_between(other, one)):
            assert (clash and (clash.cause, clash.severity)) == expected, other


def test_the_user_may_go_on_knowingly_and_the_approver_sees_it(employee, manager):
    first = employee.order()
    draft = employee.post("orders/", json=trip(destination="成都", start_date=day(11))).json()
    submit = f"orders/{draft['id']}/submit/"

    assert [(each["order"], each["severity"]) for each in draft["conflicts"]] == [(first["id"], "high")]
    assert employee.post(submit, json={"accept_conflicts": False}).status_code == 400
    assert first["number"] in employee.post(submit).json()["accept_conflicts"][0]
    assert employee.post(submit, json={"accept_conflicts": True}).json()["status"] == "submitted"
    assert first["number"] in manager.get(f"orders/{draft['id']}/").json()["conflicts"][0]["reason"]
    employee.post(f"orders/{first['id']}/cancel/")
    assert manager.get(f"orders/{draft['id']}/").json()["conflicts"] == []


def test_a_change_into_a_conflict_needs_accepting(employee):
    employee.order()
    later = employee.order(destination="成都", start_date=day(20), end_date=day(21))
    path, earlier = f"orders/{later['id']}/change/", {"start_date": day(11)}

    assert list(employee.post(path, json=earlier).json()) == ["accept_conflicts"]
    assert employee.post(path, json={**earlier, "accept_conflicts": True}).json()["start_date"] == day(11)


def test_a_companions_other_trip_is_not_disclosed(employee, colleague):
    colleague.order(destination="三亚")

    [conflict] = employee.post("orders/", json=trip(companions=["colleague"])).json()["conflicts"]

    assert (conflict["traveller"], conflict["order"], "三亚" in conflict["reason"]) == ("colleague", None, False)


def test_a_former_approver_is_not_shown_later_trips(employee, manager):
    decided = employee.order(approver=manager)["id"]
    employee.order(destination="成都")

    [conflict] = manager.get(f"orders/{decided}/").json()["conflicts"]
    assert (conflict["order"], "成都" in conflict["reason"]) == (None, False)
