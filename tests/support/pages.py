from playwright.sync_api import expect

from tests.support.api import PASSWORD


class ChatPage:
    def __init__(self, page, username):
        self.page = page
        self.box, self.answers = page.locator("#message"), page.locator(".answer:not(.working)")
        page.goto("/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", PASSWORD)
        page.keyboard.press("Enter")
        expect(self.box).to_be_visible()
        page.wait_for_load_state()

    def type(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def say(self, text):
        return self.answer_to(lambda: self.type(text))

    def press(self, name):
        return self.answer_to(self.page.get_by_role("button", name=name, exact=True).last.click)

    def answer_to(self, act):
        count = self.answers.count()
        act()
        expect(self.answers).to_have_count(count + 1)
        return self.answers.nth(count)

    def shown(self):
        """Everything that a reader sees, with what the fields hold."""
        values = self.page.locator("#log input").evaluate_all(
            "inputs => inputs.map(each => [each.value, each.matches(':disabled')])"
        )
        return self.page.locator("#log").inner_text(), values
