import re

import pytest

from apps.orders.models import Order
from tests.support.api import day, trip


@pytest.fixture
def browser_of_employee(client, people):
    client.force_login(people["employee"])
    return client


def test_a_form_sent_twice_files_one_trip(browser_of_employee):
    form = trip(stop_cities=["西安", ""], stop_dates=[day(11), ""], companions="演示同事", expected_cost="￥9,000")

    first, second = (browser_of_employee.post("/trips/new/", form, follow=True).text for _ in range(2))

    assert ("已提交给演示经理" in first, "没有重复提交" in second) == (True, True)
    revision = Order.objects.get().revision
    assert (revision.route, revision.expected_cost) == ("上海 → 北京 → 西安", 9000)


def test_a_refused_form_keeps_what_was_typed(browser_of_employee, employee):
    page = browser_of_employee.post("/trips/new/", trip(destination="火星", purpose='"><b>', project="朝阳"))
    assert page.status_code == 400
    assert all(kept in page.text for kept in ('value="火星"', 'value="&quot;&gt;&lt;b&gt;"', 'value="朝阳"'))

    other = employee.order(destination="成都")["number"]
    assert other in browser_of_employee.post("/trips/new/", trip()).text
    assert browser_of_employee.post("/trips/new/", trip(accept_conflicts="on")).status_code == 302


def test_a_change_is_reviewed_before_it_is_made(browser_of_employee, employee, manager):
    order = employee.order(approver=manager)["id"]
    path, form = f"/trips/{order}/change/", trip(destination="成都", based_on=1)

    review = browser_of_employee.post(path, form).text
    reviewed = re.search(r'name="reviewed" value="(\w+)"', review)[1]
    browser_of_employee.post(path, {**form, "destination": "西安", "reviewed": reviewed})
    assert "<del>北京</del> → <ins>成都</ins>" in review
    assert Order.objects.get().pending_revision is None

    assert "变更待审批" in browser_of_employee.post(path, {**form, "reviewed": reviewed}, follow=True).text


def test_the_timeline_tells_the_whole_story_in_order(browser_of_employee, employee, manager):
    order = employee.order()["id"]
    manager.post(f"orders/{order}/return/", json={"reason": "<i>写明客户</i>"})
    browser_of_employee.post(f"/trips/{order}/change/", trip(purpose="拜访甲公司"))
    browser_of_employee.post(f"/trips/{order}/", {"action": "submit"})
    manager.post(f"orders/{order}/approve/")
    browser_of_employee.post(f"/trips/{order}/", {"action": "cancel"})

    timeline = browser_of_employee.get(f"/trips/{order}/").text.partition('class="history"')[2]

    story = "填写了 提交审批 送交演示经理 退回修改 &lt;i&gt;写明客户 拜访甲公司 提交审批 已批准 取消了"
    assert re.search(".*".join(story.split()), timeline, re.DOTALL)


def test_my_trips_has_tabs(browser_of_employee, employee, manager):
    numbers = {
        "upcoming": employee.order(approver=manager)["number"],
        "waiting": employee.order(purpose="乙")["number"],
        "drafts": employee.post("orders/", json=trip(purpose="丙")).json()["number"],
    }
    for tab, number in numbers.items():
        assert re.findall(r"T\d{6}", browser_of_employee.get(f"/trips/?show={tab}").text) == [number]


def test_trips_are_found_by_any_word_and_the_next_comes_first(client, people, employee, manager):
    soon = employee.order(approver=manager, companions=["colleague"])
    late = employee.order(approver=manager, destination="成都", start_date=day(40), end_date=day(41), purpose="验收")

    def listed(**query):
        client.force_login(people["employee"])
        return [order.pk for order in client.get("/trips/", query).context["page"]]

    assert listed(show="upcoming") == [soon["id"], late["id"]]
    assert listed(q="同事 北京") == listed(q=soon["number"]) == [soon["id"]]
    assert listed(q="chengdu") == listed(q="验收") == [late["id"]]
    client.force_login(people["finance"])
    for words in (late["number"], "演示员工 成都"):
        found = client.get("/admin/orders/order/", {"q": words}).context["cl"].result_list
        assert [order.pk for order in found] == [late["id"]]


def test_companions_hear_of_a_shift_and_of_a_cancellation(employee, colleague, manager):
    order = employee.order(approver=manager, companions=["colleague"])
    employee.post(f"orders/{order['id']}/change/", json={"start_date": day(11)})
    employee.post(f"orders/{order['id']}/cancel/")

    cancelled, moved, _approved = (each["title"] for each in colleague.results("notices/"))
    assert ("演示员工取消了" in cancelled, "日期" in moved) == (True, True)
    assert len(employee.results("notices/")) == 1


def test_a_trip_is_made_again_on_other_days(browser_of_employee, employee, colleague):
    mine = employee.order(stops=[{"city": "西安", "date": day(11)}], project="朝阳", expected_cost="9000")["id"]
    theirs = colleague.order(destination="三亚")["id"]

    shown, blank = (browser_of_employee.get("/trips/new/", {"like": each}).context["shown"] for each in (mine, theirs))

    assert [str(each) for each in (shown["destination"], shown["stops"][0]["city"], shown["project"])] == [
        "北京", "西安", "朝阳",
    ]  # fmt: skip
    assert not {"start_date", "end_date", "expected_cost", "date"} & {*shown, *shown["stops"][0]}
    assert blank["destination"] is None


def test_a_refused_change_is_told_as_one_and_read_on_the_trips_page(browser_of_employee, employee, manager):
    order = employee.order(approver=manager)["id"]
    employee.post(f"orders/{order}/change/", json={"destination": "成都"})
    manager.post(f"orders/{order}/reject/", json={"reason": "不必"})
    assert employee.results("notices/")[0]["title"].startswith("变更已驳回")

    assert 'value="cancel"' in browser_of_employee.get(f"/trips/{order}/cancel/").text
    browser_of_employee.get(f"/trips/{order}/")
    assert [bool(each["read_at"]) for each in employee.results("notices/")] == [True, True]
