from playwright.sync_api import expect

from tests.support.claims import HOTEL, TRAIN, drafted, past_trip
from tests.support.invoices import pdf
from tests.support.uploads import worker
from tests.support.waiting import wait_for


def test_from_dropped_files_to_a_sanctioned_claim(open_chat, employee, manager, reader):
    past_trip(employee, manager)
    chat = open_chat("employee")
    page = chat.page
    files = {"酒店.pdf": HOTEL.pdf(), "车票.pdf": pdf([TRAIN.sheet()]), "备忘.txt": b"notes"}

    with worker(reader):
        page.set_input_files(
            "#invoice-files", [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        )
        expect(page.locator(".card.claim .payable.total")).to_have_text("¥1,960")
    expect(page.locator("#uploads li")).to_contain_text(["备忘.txt"])
    chat.press("先修改").get_by_role("link").click()
    page.get_by_label("因私").last.check()
    page.get_by_role("button", name="保存并重新计算").click()
    page.get_by_role("link", name="编辑 住宿").click()
    page.get_by_label("金额").fill("800")
    page.get_by_role("button", name="保存", exact=True).click()
    page.get_by_role("button", name="提交审批").click()
    expect(page.locator("h1 .badge")).to_have_text("待审批")

    manager.post(f"approvals/{manager.results('approvals/')[0]['id']}/approve/").raise_for_status()
    review = open_chat("finance").page
    review.goto("/admin/expenses/claim/")
    review.get_by_role("link", name="上海 → 北京").click()
    expect(review.locator(".finance-pictures img")).to_have_count(2)
    review.get_by_role("button", name="审核通过").click()
    expect(review.locator("#result_list")).to_contain_text("待付款")
    assert employee.results("claims/")[0]["payable"] == "1732.00"


def test_editing_a_line_keeps_what_was_ticked_and_an_invoice_fills_a_line_in(open_chat, employee, manager, reader):
    order = past_trip(employee, manager)
    claim = drafted(employee, allowances=[order])
    with worker(reader):
        employee.post("invoices/", files={"files": HOTEL.xml()}).raise_for_status()
        (invoice,) = wait_for(lambda: [each for each in employee.results("invoices/") if each["status"] == "read"])
    page = open_chat("employee").page
    page.goto(f"/claims/{claim['id']}/")

    page.get_by_label("午餐").first.check()
    page.locator("#explanation").fill("客户请了午饭")
    page.get_by_role("link", name="添加一行").click()
    page.locator("#id_invoice").select_option(str(invoice["id"]))
    expect(page.get_by_label("金额")).to_have_value("848.00")
    page.get_by_role("button", name="保存", exact=True).click()

    expect(page.locator("#explanation")).to_have_value("客户请了午饭")
    expect(page.locator(".payable.total")).to_have_text("¥1,348")
