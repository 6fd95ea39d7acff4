"""A marker and personal numbers are typed wherever a reason is asked for, and then looked for in every table."""

import re

from django.db import connection
from django.test import Client

from apps.core.models import AuditEntry
from apps.core.redaction import MASK
from apps.notifications.tasks import send_notices
from tests.support.api import APPLY, day, today, trip
from tests.support.bookings import Person, Trip, statuses
from tests.support.claims import HOTEL, decide, line_for, submitted

ID, CARD = "11010519491231002X", "6222021234567890128"
TYPED = f"MARKER {ID} {CARD}"
TOLD = "已隐藏为"


def tables_holding(pattern):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT EXISTS (SELECT FROM {table} AS row WHERE row::text ~ %s)", [pattern])
            if cursor.fetchone()[0]:
                yield table


def assert_nothing_leaked():
    assert list(tables_holding(f"{ID}|{CARD}")) == []
    with_marker = set(tables_holding("MARKER"))
    assert with_marker
    assert not with_marker & {AuditEntry._meta.db_table, "django_admin_log"}


def test_trips_and_their_approval(employee, manager, mail_server):
    filed = employee.post("orders/", json=trip(purpose=TYPED))
    order = f"orders/{filed.json()['id']}/"
    employee.post(f"{order}submit/").raise_for_status()
    returned = manager.post(f"{order}return/", json={"reason": TYPED})
    employee.post(f"{order}submit/").raise_for_status()
    approval = manager.results("approvals/")[0]["id"]
    handed = manager.post(f"approvals/{approval}/hand-over/", json={"to": "admin", "reason": TYPED})
    employee.order(start_date=day(-9), end_date=day(-8), retroactive_reason=TYPED)
    decide(manager, "reject", reason=TYPED)
    send_notices()

    assert [TOLD in each.raise_for_status().json()["masked"] for each in (filed, returned, handed)] == [True] * 3
    assert any(MASK in each["Subject"] for each in mail_server.messages)
    assert not any(re.search(f"{ID}|{CARD}", each["Subject"] + each.get_content()) for each in mail_server.messages)
    assert_nothing_leaked()


def test_a_page_tells_once_and_not_when_it_refuses(people):
    browser = Person(people["employee"])

    refused = browser.post("/trips/new/", trip(purpose=TYPED, end_date=day(1)), follow=True)
    filed = browser.post("/trips/new/", trip(purpose=TYPED, project="13912345678"), follow=True)

    assert (refused.text.count(TOLD), filed.text.count(TOLD)) == (0, 1)
    assert TOLD not in browser.get("/trips/").text
    assert browser.read("orders/")["results"][0]["project"] == "13912345678"


def test_a_card_tells_and_keeps_nothing(employee):
    chat = employee.chat()
    card = chat.say(APPLY).card("order_form")

    answer = chat.act(card, "submit", {"purpose": TYPED})

    assert answer.text.count(TOLD) == 1
    assert chat.press(card, "submit", {"purpose": TYPED}).status_code == 200
    assert employee.results("orders/")[0]["purpose"] == f"MARKER {MASK} {MASK}"
    assert_nothing_leaked()


def test_bookings_and_the_desk(people):
    booking = Trip(people, planned=False)
    booking.confirm(booking.name(note=TYPED), reason=TYPED)

    assert TOLD in booking.desk_does("decline", reason=TYPED)
    assert statuses() == ["failed"]
    assert_nothing_leaked()


def test_claims_and_advances(people, employee, manager, sign_in, upload):
    employee.post("invoices/", files={"files": (f"{TYPED}.pdf", HOTEL.pdf())}).raise_for_status()
    (invoice,) = upload(employee, HOTEL.pdf())
    claim = submitted(employee, line_for(invoice, description=TYPED), explanation=TYPED)
    decide(manager, reason=TYPED)
    sign_in("finance").post(f"claims/{claim['id']}/return/", json={"reason": TYPED}).raise_for_status()
    finance = Client()
    finance.force_login(people["finance"])
    advance = {"payee": people["employee"].pk, "amount": 500, "paid_on": today(), "purpose": TYPED}

    assert TOLD in finance.post("/admin/expenses/advance/add/", advance, follow=True).text
    assert_nothing_leaked()
