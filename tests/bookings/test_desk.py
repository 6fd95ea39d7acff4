from apps.bookings.models import DeskTask
from apps.core.models import AuditEntry
from apps.suppliers.models import DemoOrder, SupplierChoice
from tests.support.bookings import Person, Trip, jobs, money, price, statuses, switch


def test_a_company_with_no_search_source_books_a_named_flight(people):
    SupplierChoice.objects.filter(supplier="demo").delete()
    trip = Trip(people, planned=False)
    (flight,) = trip.confirm(trip.name(note="靠走道 <b>"))["bookings"]
    assert (flight["status"], jobs(), people["desk"].notices.count()) == ("requested", ["buy"], 1)

    number = people["employee"].documents.first().number
    assert number not in trip.desk_does("reveal")
    assert "靠走道 &lt;b&gt;" in trip.desk_does("take")
    assert number in trip.desk_does("reveal")
    assert AuditEntry.objects.filter(action="desk_task.passenger_revealed").count() == 1
    assert "最多" in trip.desk_does("ticket", reference="781-1", amount="1200.01")
    trip.desk_does("ticket", reference="781-1", amount="1130")
    page = trip.desk.get(f"/admin/bookings/desktask/{DeskTask.objects.get().pk}/change/").url
    trip.desk.post(page, {"invoice_number": "2631"})
    Person(people["finance"]).post(page, {"invoice_number": "1"})
    for listing in ("desktask", "booking"):
        found = [
            "MU5101" in trip.desk.get(f"/admin/bookings/{listing}/?q={words}").text
            for words in (f"b{flight['id']}", f"T{trip.id:06}", "781-1", f"T{trip.id + 1}")
        ]
        assert found == [True, True, True, False]
    assert (
        "closed" not in trip.desk.get("/admin/bookings/desktask/").text.partition("<tbody")[2].partition("</table")[0]
    )

    shown = trip.now(flight)
    assert [shown[name] for name in ("status", "supplier_reference", "invoice_number")] == [
        "confirmed",
        "781-1",
        "2631",
    ]
    assert money(flight) == {("charge", "company"): 1130}
    assert "MU5101" in people["employee"].notices.get(title__contains="预订").body
    assert (trip.cancel(flight)["status"], jobs()) == ("cancelling", ["cancel"])


def test_a_request_can_be_withdrawn_until_it_is_taken_and_one_person_has_it(people):
    trip = Trip(people, planned=False)
    assert trip.cancel(trip.confirm(trip.name())["bookings"][0])["status"] == "cancelled"
    (flight,) = trip.confirm(trip.name())["bookings"]
    trip.desk_does("take")

    assert "正在购买" in trip.me.refused(f"bookings/{flight['id']}/cancel/")
    assert "已接手" in trip.desk_does("ticket", person=Person(people["admin"]), reference="1", amount="1")
    trip.desk_does("ticket", person=Person(people["finance"]), reference="1", amount="1")
    trip.desk_does("decline", reason="现价 1500")
    assert statuses() == ["cancelled", "failed"]
    assert "现价 1500" in trip.page()


def test_the_desk_can_buy_what_a_supplier_finds_and_pay_for_what_it_orders(trip):
    SupplierChoice.objects.filter(kind="hotel", supplier="demo").update(desk_buys=True)
    (hotel,) = trip.book("hotel")
    assert (hotel["status"], DemoOrder.objects.count()) == ("requested", 0)
    trip.desk_does("decline", reason="满房")

    switch("needs_payment")
    (ticket,) = trip.book("outbound")
    assert jobs() == ["pay"]
    trip.me.refused(f"bookings/{ticket['id']}/paid/")
    trip.desk_does("ticket", reference=ticket["supplier_reference"], amount=ticket["amount"])
    assert money(ticket) == {("charge", "company"): price(ticket)}
    assert DemoOrder.objects.get().paid_at


def test_a_request_is_checked_field_by_field(people):
    trip = Trip(people, planned=False)
    for field, values in [
        ("departs", {"departs": ""}),
        ("price", {"price": "0"}),
        ("price", {"price": "NaN"}),
        ("name", {"name": "a\0b"}),
        ("leg", {"leg": 3}),
        ("leg", {"kind": "hotel", "leg": 2}),
        ("travel_class", {"travel_class": "second_class"}),
        ("traveller", {"traveller": "colleague"}),
    ]:
        assert list(trip.name(expect=400, **values)) == [field]

    assert "不能预订" in trip.name(expect=409, travel_class="first")["detail"]
    assert trip.name(departs="23:30", arrives="01:40")["items"][0]["offer"]["arrives_at"][11:16] == "01:40"
    SupplierChoice.objects.filter(supplier="desk").delete()
    assert "差旅台" in trip.name(expect=409)["detail"]
