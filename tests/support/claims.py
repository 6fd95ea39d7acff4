"""A trip that is over, and the steps of a claim."""

import io
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from openpyxl import load_workbook

from apps.accounts.models import User
from apps.bookings.models import Booking
from apps.expenses.finance.batches import batch_mark_paid, batches_create
from apps.expenses.finance.review import claim_sanction
from apps.orders.models import Order
from apps.suppliers.offers import Stay, Ticket
from tests.support.api import day, today
from tests.support.invoices import Rail, Vat

# Tuesday to Thursday of last week. The demo's P5 has ¥500 a night in Beijing, ¥100 for meals and ¥80 for transport.
FIRST = today() - timedelta(today().weekday() + 6)
MIDDLE, LAST = FIRST + timedelta(1), FIRST + timedelta(2)
HOTEL = Vat(date=LAST, total=Decimal(848), special=True)
TRAIN = Rail(date=FIRST)
ADMIN = "/admin/expenses"


def past_trip(employee, manager, **changes):
    dates = {"start_date": str(FIRST), "end_date": str(LAST), "retroactive_reason": "客户临时约见"}
    return employee.order(approver=manager, **{**dates, **changes})["id"]


def booked(order_id, kind, *, payer, amount, leg=0, hours=(8, 11), fee=None, **fields):
    """As booking leaves it."""
    order = Order.objects.get(id=order_id)
    leg, common = order.revision.legs.all()[leg], {"supplier": "demo", "id": kind, "price": amount, "refund_terms": ""}
    if kind == "hotel":
        offer = Stay(
            **common, city="北京", name="示例酒店", room="大床房", check_in=FIRST, check_out=LAST, breakfast=False
        )
    else:
        departs, arrives = (datetime.combine(leg.date, time(hour), ZoneInfo("Asia/Shanghai")) for hour in hours)
        places = dict.fromkeys(["origin", "origin_stop"], leg.origin.name)
        places |= dict.fromkeys(["destination", "destination_stop"], leg.destination.name)
        service = {"carrier": "示例", "number": "G12", "travel_class": "second"}
        offer = Ticket(**common, **places, **service, kind=kind, departs_at=departs, arrives_at=arrives)
    people = {"traveller": order.requester, "booked_by": order.requester}
    booking = Booking.objects.create(
        **{"status": "confirmed", "compliance": "within", "cancellation_fee": fee, **people, **fields},
        order=order, leg=leg, leg_key=leg.key, kind=kind, offer_data=offer.as_json(), amount=amount,
    )  # fmt: skip
    booking.money.create(kind="charge", payer=payer, amount=amount)
    return booking


def line_for(invoice, **changes):
    return {"kind": "other", "date": str(MIDDLE), "amount": invoice["total"], "invoice": invoice["id"], **changes}


def drafted(api, *lines, **draft):
    response = api.post("claims/", json={"lines": lines, **draft})
    assert response.status_code == 201, response.text
    return response.json()


def submitted(api, *lines, **draft):
    response = api.post(f"claims/{drafted(api, *lines, **draft)['id']}/submit/")
    assert response.status_code == 200, response.text
    return response.json()


def decide(approver, verdict="approve", **values):
    """The latest request."""
    approver.post(f"approvals/{approver.results('approvals/')[0]['id']}/{verdict}/", json=values).raise_for_status()


def codes(claim, *levels):
    """For each line, what was refused or is an exception."""
    levels = levels or ("refused", "exception")
    return [[each["code"] for each in line["findings"] if each["level"] in levels] for line in claim["lines"]]


def rows_of(content):
    return list(load_workbook(io.BytesIO(content)).active.values)[1:]


def lend(desk, people, amount, purpose="备用金"):
    values = {"payee": people["employee"].pk, "amount": amount, "paid_on": day(-20), "purpose": purpose}
    assert desk.post(f"{ADMIN}/advance/add/", values).status_code == 302


def pay(claim):
    """An approved claim, in full."""
    finance = User.objects.get(username="finance")
    claim_sanction(claim_id=claim["id"], user=finance, cuts={})
    (batch,) = batches_create(user=finance)
    batch_mark_paid(batch_id=batch.pk, user=finance, paid_on=today())


def proposed(api, query=""):
    proposal = api.get(f"claims/proposal/{query}").raise_for_status().json()
    return proposal, api.post("claims/", json=proposal["draft"]).raise_for_status().json()


def said(claim):
    return " ".join(each["text"] for line in claim["lines"] for each in line["findings"])


def red_letter(invoice, total, number="9" * 20):
    return replace(invoice, number=number, total=-Decimal(total), remark=f"被红冲蓝字数电发票号码：{invoice.number}")


def change_trip(employee, manager, order, **values):
    changed = employee.post(f"orders/{order}/change/", json={"accept_conflicts": True, **values})
    assert changed.status_code == 200, changed.text
    if manager.results("approvals/")[0]["status"] == "pending":
        decide(manager)


def move_trip(employee, manager, order, days):
    dates = {"start_date": str(FIRST + timedelta(days)), "end_date": str(LAST + timedelta(days))}
    change_trip(employee, manager, order, **dates, retroactive_reason="日期填错了")
