from playwright.sync_api import expect

from apps.chat import views
from tests.support.api import APPLY


def test_two_tabs_agree_on_cards_and_conversations(open_chat):
    chat = open_chat("employee")
    page, other = chat.page, chat.page.context.new_page()
    other.goto("/")
    listed = other.locator("#conversations a")

    chat.say(APPLY)
    listed.click()
    chat.answer_to(other.get_by_role("button", name="提交审批").click)
    expect(page.locator(".order_form")).to_have_attribute("data-state", "used")
    expect(page.locator(".order_form [name=purpose]")).to_be_disabled()
    expect(other.locator("#log")).to_have_text(page.locator("#log").text_content())

    page.goto("/")
    chat.say("你好")
    page.get_by_role("button", name="重命名或删除").first.click()
    page.keyboard.type("<b>Hello</b>")
    page.keyboard.press("Enter")
    expect(listed).to_have_text(["<b>Hello</b>", APPLY])
    expect(page).to_have_title("<b>Hello</b> · GoGo")

    page.get_by_role("searchbox").fill("客户 审批")
    expect(page.locator("#conversations a")).to_have_text([APPLY])
    page.get_by_role("button", name="重命名或删除").click()
    page.get_by_text("删除这段对话").click()
    page.get_by_role("button", name="永久删除").click()
    expect(other.locator("#welcome")).to_be_visible()
    expect(listed).to_have_text(["<b>Hello</b>"])


def test_a_long_conversation_opens_at_its_end_and_is_read_backwards(open_chat, employee, monkeypatch):
    monkeypatch.setattr(views, "TURNS_AT_ONCE", 2)
    said, conversation = ["你好", "我的行程", "谢谢", "我的预订", "您好"], employee.chat()
    first, *_ = [conversation.say(text).finished["run"] for text in said]
    employee.post(f"runs/{first}/rating/", json={"rating": "up"}).raise_for_status()
    page = open_chat("employee", viewport={"width": 1000, "height": 400}).page
    earlier, messages = page.get_by_role("button", name="查看更早的消息"), page.locator(".message")

    page.goto(f"/conversations/{conversation.id}/")
    expect(messages).to_have_text(said[3:])
    expect(messages.last).to_be_in_viewport()
    earlier.click()
    expect(messages).to_have_text(said[1:])
    expect(messages.nth(2)).to_be_in_viewport()
    earlier.click()

    expect(messages).to_have_text(said)
    expect(earlier).to_be_hidden()
    expect(page.locator(".suggestions")).to_have_count(1)
    expect(page.locator(".thumb").first).to_have_attribute("aria-pressed", "true")


def test_where_sockets_are_blocked_the_page_polls(open_chat):
    chat = open_chat("employee")
    chat.page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(url) { super(url.replace('/ws/', '/blocked/')) } }"
    )
    chat.page.reload()

    chat.say(APPLY)
    chat.press("提交审批")

    expect(chat.page.locator("#connection")).to_be_hidden()
    shown = chat.shown()
    chat.page.reload()
    expect(chat.answers).to_have_count(2)
    assert chat.shown() == shown
