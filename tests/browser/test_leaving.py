from playwright.sync_api import expect

from apps.accounts.models import User
from tests.browser.test_every_page import serious_faults
from tests.support.bookings import Trip


def test_the_desk_calls_off_a_leavers_trip_on_a_phone(open_chat, monkeypatch, request):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    Trip(request.getfixturevalue("people")).book()
    User.objects.filter(username="employee").update(is_active=False)
    page = open_chat("desk", viewport={"width": 360, "height": 740}).page

    page.goto("/admin/")
    page.get_by_role("link", name="有未了事项的离职人员").click()
    page.get_by_role("link", name="演示员工").click()
    page.get_by_text("取消此行程").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert list(serious_faults(page, without=[])) == []
    page.get_by_role("button", name="确认").click()

    expect(page.locator("#trips")).to_have_count(0)
    expect(page.get_by_role("link", name="查看手续费并退订").first).to_be_visible()
