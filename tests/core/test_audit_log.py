from tests.support.api import day

LOG = "/admin/core/auditentry/"


def test_the_log_is_filtered_by_day_person_action_and_record(employee, manager, people, client):
    order = employee.order()["id"]
    manager.post(f"orders/{order}/reject/", json={"reason": "<b>不必去</b>"})
    client.force_login(people["admin"])

    def actions(**filters):
        return [entry.action for entry in client.get(LOG, filters).context["cl"].result_list]

    assert actions(kind="orders.order", subject_id=order) == ["order.rejected", "order.submitted", "order.created"]
    assert actions(who="演示经理", did="reject") == ["order.rejected", "approval.rejected"]
    assert actions(did="created", at_from=day(0), at_to=day(0)) == ["order.created"]
    assert actions(at_to=day(-1)) == actions(at_from=day(1)) == []
    assert "&lt;b&gt;不必去" in client.get(LOG).text
    assert client.get(LOG, {"at_from": "soon"}).status_code == 302
