"""A decision on a claim keeps what it saw, and takes two people."""

import pytest

from apps.accounts.models import BankAccount, User
from apps.accounts.roles import Role
from apps.core.models import AuditEntry
from apps.expenses.models import Advance, Claim, PaymentBatch
from apps.orders.models import Order
from tests.support.api import day, today
from tests.support.claims import (
    ADMIN,
    FIRST,
    HOTEL,
    TRAIN,
    booked,
    change_trip,
    codes,
    lend,
    line_for,
    move_trip,
    past_trip,
    pay,
    rows_of,
    said,
)

NEW_ACCOUNT = {"holder": "演示员工", "bank": "另一家银行", "number": "6222020200112233446"}
GATHER = f"{ADMIN}/paymentbatch/gather/"


def change_account(employee):
    employee.put("profile/bank-account/", json=NEW_ACCOUNT).raise_for_status()


def test_a_new_account_is_reviewed_before_it_is_paid(claim, employee, finance, desk, people):
    sanction = f"claims/{claim['id']}/sanction/"
    finance.post(sanction).raise_for_status()

    change_account(employee)

    assert Claim.objects.get().status == "approved"
    assert "请重新审核" in people["finance"].notices.first().title
    page = desk.get(f"{ADMIN}/claim/{claim['id']}/change/").text
    assert "另一家银行" in page and "<del>演示员工 · 演示银行" in page
    desk.post(GATHER)
    assert not PaymentBatch.objects.exists()
    finance.post(sanction).raise_for_status()
    assert rows_of(desk.post(desk.post(GATHER).url, {"action": "transfers"}).content)[0][3] == NEW_ACCOUNT["number"]


def test_a_review_page_that_shows_the_old_account_sanctions_nothing(claim, employee, finance):
    change_account(employee)

    assert finance.post(f"claims/{claim['id']}/sanction/", json={"version": claim["version"]}).status_code == 409


def test_a_batch_pays_no_account_that_was_changed_since(claim, employee, finance, desk):
    finance.post(f"claims/{claim['id']}/sanction/").raise_for_status()
    batch = desk.post(GATHER).url

    change_account(employee)

    for action in ("transfers", "pay"):
        assert "移出批次" in desk.post(batch, {"action": action, "paid_on": day(0)}).text
    desk.post(batch, {"action": "take_out", "claim_id": claim["id"]})
    assert Claim.objects.get().status == "approved"


def test_a_paid_batch_shows_the_account_that_was_paid(claim, employee, desk):
    pay(claim)

    change_account(employee)

    for path in (f"paymentbatch/{PaymentBatch.objects.get().pk}", f"claim/{claim['id']}"):
        page = desk.get(f"{ADMIN}/{path}/change/").text
        assert ("演示银行" in page, "另一家银行" in page) == (True, False)


def test_a_payee_with_no_account_is_not_batched(claim, employee, finance, desk, people):
    BankAccount.objects.filter(user=people["employee"]).delete()

    assert "填写银行账户之后" in finance.post(f"claims/{claim['id']}/sanction/").json()["progress"]
    assert claim["number"] in str(next(iter(desk.post(GATHER, follow=True).context["messages"])))

    assert not PaymentBatch.objects.exists()
    change_account(employee)
    assert Claim.objects.get().status == "approved"


def test_only_the_payee_sees_changes_that_were_not_submitted(claim, employee, manager, finance, desk, upload):
    path = f"claims/{claim['id']}/"
    finance.post(f"{path}return/", json={"reason": "请补水单"}).raise_for_status()
    (new,) = upload(employee, TRAIN.xml())

    changed = employee.put(path, json={"lines": [line_for(new, kind="train")], "explanation": "还没写完"}).json()

    assert (changed["claimed"], changed["explanation"], changed["allowances"]) == ("662.00", "还没写完", [])
    for other in (manager, finance):
        assert (other.get(path).json()["claimed"], other.get(path).json()["explanation"]) == ("1388.00", "")
        assert other.get(f"invoices/{new['id']}/").status_code == 404
    for page in (f"/{path}", f"{ADMIN}/claim/{claim['id']}/change/"):
        assert "¥662" not in desk.get(page).text
    employee.post(f"{path}submit/").raise_for_status()
    assert manager.get(path).json()["claimed"] == "662.00"


def test_a_rejected_claim_outlives_changes_to_its_invoice_and_trip(claim, employee, manager, finance, desk, upload):
    finance.post(f"claims/{claim['id']}/reject/", json={"reason": "不予报销"}).raise_for_status()
    invoice = f"invoices/{claim['lines'][0]['invoice']}/"

    def shown():
        page = desk.get(f"{ADMIN}/claim/{claim['id']}/change/").text
        return (
            finance.get(f"claims/{claim['id']}/").json(),
            page[page.index("<h2>BX") : page.index("不予报销</dd>")],
            page[page.index('id="line-1"') : page.index('id="line-2"')],
        )

    before = shown()
    employee.patch(invoice, json={"total": "900", "number": "1" * 20}).raise_for_status()
    assert employee.delete(invoice).status_code == 204
    move_trip(employee, manager, claim["allowances"][0], -7)

    assert shown() == before
    assert (employee.results("invoices/"), finance.get(f"{invoice}original/").status_code) == ([], 200)
    assert len(upload(employee, HOTEL.pdf())) == 1


def test_an_export_keeps_the_project_that_was_charged(employee, manager, desk):
    order = past_trip(employee, manager, project="远航")
    booked(order, "train", payer="company", amount=662)

    change_trip(employee, manager, order, project="近海")

    report = f"{ADMIN}/claim/report/?start={FIRST}&end={today()}&download="
    assert Order.objects.get().revision.project == "近海"
    assert rows_of(desk.get(f"{report}bookings").content)[0][10] == "远航"
    assert "远航" in [row[1] for row in rows_of(desk.get(f"{report}spend").content)]


def test_an_approver_reviews_and_batches_only_where_nobody_else_could(claim, manager, people, client):
    User.objects.filter(username="manager").update(roles=[Role.APPROVER, Role.FINANCE])
    others, sanction = User.objects.filter(username__in=["finance", "admin"]), f"claims/{claim['id']}/sanction/"
    client.force_login(User.objects.get(username="manager"))

    refused = manager.post(sanction)
    assert (refused.status_code, "演示财务" in refused.text) == (403, True)
    others.update(is_active=False)
    manager.post(sanction).raise_for_status()
    others.update(is_active=True)
    assert "须由他人加入" in client.post(GATHER, follow=True).text
    others.update(is_active=False)
    client.post(GATHER)

    assert client.get(f"/claims/{claim['id']}/").text.count("因没有其他人可以办理") == 2
    assert AuditEntry.objects.filter(action__endswith="_alone").count() == 2


def test_a_second_press_does_nothing_and_shows_no_error(claim, desk):
    review = {
        "decision": "sanction",
        "version": claim["version"],
        "1-sanctioned": "848",
        "2-sanctioned": "300",
        "3-sanctioned": "240",
    }
    page = f"{ADMIN}/claim/{claim['id']}/change/"

    assert [desk.post(page, review).status_code for _twice in range(2)] == [302, 302]
    assert desk.post(page, review | {"1-sanctioned": "1", "1-reason": "改主意"}).status_code == 200
    batch = desk.post(GATHER).url
    assert [desk.post(batch, {"action": "pay", "paid_on": day(0)}).status_code for _twice in range(2)] == [302, 302]
    assert [each.action for each in Claim.objects.get().events.all()] == ["submitted", "approved", "sanctioned", "paid"]


def test_reasons_are_masked_and_stay_out_of_the_audit_log(claim, finance, employee, upload):
    returned = finance.post(f"claims/{claim['id']}/return/", json={"reason": "卡号6222020200112233446不对"}).json()
    (invoice,) = upload(employee, ("身份证110101199003070011.xml", TRAIN.xml()))

    assert "卡号[•••]不对" in returned["progress"] and returned["masked"]
    assert invoice["file_name"] == "身份证[•••].xml"
    assert "不对" not in str(list(AuditEntry.objects.values_list("data")))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("claim", "1,388"),
        ("claim", "848.00"),
        ("claim", "宾馆"),
        ("claim", "FK"),
        ("paymentbatch", "FK"),
        ("paymentbatch", "1088"),
        ("advance", "JK"),
        ("advance", "¥300"),
    ],
)
def test_finance_finds_records_by_number_amount_or_seller(claim, desk, people, model, words):
    lend(desk, people, "300")
    pay(claim)
    numbers = {"FK": str(PaymentBatch.objects.get()).lower(), "JK": str(Advance.objects.get())}

    def count(words):
        return desk.get(f"{ADMIN}/{model}/", {"q": words}).context["cl"].result_count

    assert [count(numbers.get(words, words)), count("7777"), count("")] == [1, 0, 1]


def test_a_cut_is_not_undone_by_submitting_again(claim, employee, finance):
    path = f"claims/{claim['id']}/"
    cuts = [{"position": position, "sanctioned": "200", "reason": "重复"} for position in (1, 2)]
    finance.post(f"{path}sanction/", json={"lines": cuts}).raise_for_status()
    change_account(employee)

    again = employee.post(f"{path}withdraw/").json()

    assert codes(again) == [["cut_before"], ["cut_before"], []]
    assert "¥200" in said(again) and "重复" in said(again)
    assert employee.post(f"{path}submit/").status_code == 400
