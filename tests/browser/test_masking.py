from playwright.sync_api import expect

from tests.support.claims import HOTEL
from tests.support.uploads import worker


def test_the_notice_of_a_masked_file_name_outlasts_the_reload(open_chat, reader):
    page = open_chat("employee").page
    page.goto("/invoices/")
    file = {"name": "张伟11010519491231002X.pdf", "mimeType": "", "buffer": HOTEL.pdf()}

    with worker(reader), page.expect_navigation():
        page.locator("input[type=file]").first.set_input_files([file])

    expect(page.locator("#uploads .masked")).to_contain_text("已隐藏为")
    page.reload()
    expect(page.locator("#uploads .masked")).to_have_count(0)
