from playwright.sync_api import expect

from tests.support.api import PLAN, day


def test_plans_are_compared_swapped_and_chosen(open_chat, employee):
    employee.order()
    chat = open_chat("employee", viewport={"width": 1440, "height": 900})

    answer = chat.say(PLAN)
    expect(answer.locator(".checklist summary")).to_have_text("规划步骤 3/3")
    first, second = (answer.locator(".plan-column").nth(index) for index in range(2))
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    total = first.locator(".total").inner_text()

    first.get_by_text("换酒店").click()
    swapped = chat.answer_to(first.locator(".hotel .plan-swap button").first.click)
    expect(swapped.locator(".plan-column").first).to_contain_text("自选组合")
    expect(swapped.locator(".total").first).not_to_have_text(total)
    before = chat.shown()
    chat.page.reload()
    assert chat.shown() == before

    chat.page.get_by_role("link", name="查看完整方案").click()
    expect(chat.page.get_by_role("button", name="选择方案 1")).to_have_count(0)
    chat.page.get_by_role("link", name="返回行程详情").click()
    chat.page.get_by_role("link", name="查看完整方案").click()
    chat.page.get_by_role("button", name="选择方案 2").click()
    expect(chat.page.locator(".plan-summary .chosen")).to_contain_text("方案 2")


def test_a_search_is_sorted_by_any_column(open_chat):
    card = open_chat("employee").say(f"查{day(3)}去北京的机票").locator(".card")

    def fares():
        return [float(cell.get_attribute("data-key")) for cell in card.locator("td:last-child").all()]

    assert fares() != sorted(fares())
    card.get_by_role("button", name="票价").click()
    assert fares() == sorted(fares())
    card.get_by_role("button", name="票价").click()
    assert fares() == sorted(fares(), reverse=True)
