import lxml.html
import pytest

from apps.accounts.models import Grade, User
from apps.approvals.models import Flow
from apps.suppliers.models import SupplierChoice


def first_page(client, user):
    client.force_login(user)
    return client.get("/admin/")


def test_each_role_sees_only_its_own_work(client, people, employee):
    def tiles(username):
        return {str(tile["title"]): tile["count"] for tile in first_page(client, people[username]).context["waiting"]}

    employee.chat().say("蓝鲸计划")
    number = employee.order()["number"]

    assert (tiles("policy"), tiles("manager")) == ({"待标注的句子": 1}, {"待我审批": 1})
    assert tiles("finance") == tiles("desk") == tiles("admin") == {}
    assert number in first_page(client, people["manager"]).text
    User.objects.filter(username="policy").update(is_active=False)
    assert tiles("admin") == {"待标注的句子": 1}


@pytest.mark.parametrize(
    ("path", "heading", "marked"),
    [
        ("", ["我的工作"], []),
        ("policy/standard/", ["差旅标准"], ["差旅标准"]),
        ("policy/standard/look-up/", ["查询差旅标准"], ["查询差旅标准"]),
        ("accounts/grade/{grade}/change/", ["职级", "P5"], ["职级"]),
    ],
)
def test_a_page_is_headed_and_marked_by_its_one_name_in_the_menu(client, people, path, heading, marked):
    client.force_login(people["policy"])

    page = lxml.html.fromstring(client.get(f"/admin/{path.format(grade=Grade.objects.get(code='P5').pk)}").text)

    assert page.xpath("//h1/a/text()") == heading
    assert page.findtext(".//title").split()[0] == heading[-1]
    assert [text.strip() for text in page.xpath("//nav//a[contains(@class, ' active')]/span[2]/text()")] == marked


def test_a_page_that_starts_empty_says_what_it_is_for(client, people):
    client.force_login(people["admin"])

    assert "删除即可吊销" in client.get("/admin/accounts/apitoken/").text


def test_a_supplier_whose_offers_the_desk_buys_is_not_listed_as_selling(client, people):
    client.force_login(people["admin"])
    SupplierChoice.objects.filter(supplier="demo", kind="hotel").update(desk_buys=True)

    page = lxml.html.fromstring(client.get("/admin/suppliers/supplierchoice/").text)

    abilities = page.xpath("//td[contains(@class, 'field-abilities')]/text()")
    assert (abilities.count("仅用于搜索，由差旅台购买"), sum("在线下单" in each for each in abilities)) == (1, 2)


def test_only_an_administrator_sees_what_is_still_to_set_up(client, people, request):
    def still_to_do(username):
        context = first_page(client, people[username]).context
        return [step.title for step in context["setup"] if not step.is_done], context["is_ready"]

    assert (still_to_do("admin"), still_to_do("policy")) == ((["连接模型"], True), ([], True))

    request.getfixturevalue("model")
    assert still_to_do("admin") == ([], True)
    Flow.objects.all().delete()
    SupplierChoice.objects.all().delete()
    assert still_to_do("admin") == (["选择供应商", "设定由谁审批"], False)


def test_the_admin_has_no_sign_in_page_of_its_own(client, people):
    asked = client.get("/admin/approvals/approval/", follow=True)
    assert (asked.request["PATH_INFO"], asked.context["next"]) == ("/login/", "/admin/approvals/approval/")

    client.force_login(people["employee"])
    assert client.get("/admin/", follow=True).status_code == 403


def test_pages_lead_back_to_the_checklist_until_the_company_can_run(client, people):
    def leads_back():
        first_page(client, people["admin"])
        return "返回设置清单" in client.get("/admin/accounts/legalentity/").text

    SupplierChoice.objects.all().delete()
    assert leads_back()
    SupplierChoice.objects.create(kind="flight", supplier="desk")
    assert not leads_back()
    assert "/supplierchoice/add/?kind=train" in client.get("/admin/").text
