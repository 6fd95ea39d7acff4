from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.accounts.models import Grade, User
from apps.accounts.tasks import deactivate_leavers
from apps.core.models import AuditEntry
from tests.support.api import day

PEOPLE = "/admin/accounts/user/"


@pytest.fixture
def administrator(people, client):
    client.force_login(people["admin"])
    return client


def edit(client, person, **values):
    empty = ("documents", "bank_account", "external_identities")
    inlines = {f"{prefix}-{count}_FORMS": 0 for prefix in empty for count in ("TOTAL", "INITIAL")}
    kept = {"username": person.username, "name": person.name, "roles": person.roles}
    return client.post(f"{PEOPLE}{person.pk}/change/", kept | inlines | values)


def employment(username="employee"):
    person = User.objects.get(username=username)
    return person.is_active, person.left_on and person.left_on.isoformat()


def test_a_last_day_is_kept_changed_cleared_and_acted_on(administrator, people):
    for last_day in (day(5), "", day(0)):
        edit(administrator, people["employee"], is_active="on", left_on=last_day)
        deactivate_leavers()
        assert employment() == (True, last_day or None)

    User.objects.filter(username="employee").update(left_on=day(-1))
    deactivate_leavers()
    deactivate_leavers()

    assert employment() == (False, day(-1))
    assert AuditEntry.objects.filter(action="user.deactivated").count() == 1


def test_a_past_day_deactivates_at_once_and_coming_back_clears_it(administrator, people):
    edit(administrator, people["employee"], is_active="on", left_on=day(-2))
    assert employment() == (False, day(-2))
    assert AuditEntry.objects.filter(action="user.deactivated").exists()

    edit(administrator, people["employee"], is_active="on", left_on=day(-2))
    deactivate_leavers()
    assert employment() == (True, None)


def test_the_roster_sets_changes_and_clears_a_last_day(administrator, tmp_path, capsys):
    def load(headings, cells):
        (tmp_path / "people.csv").write_text(f"账号,{headings}\nemployee,{cells}\n", encoding="utf-8")
        call_command("import_people", tmp_path / "people.csv")
        return employment()

    assert load("离职日期", day(9)) == (True, day(9))
    assert f"will be deactivated after {day(9)}" in capsys.readouterr().err
    assert day(9) in administrator.get(f"{PEOPLE}export.csv").text
    assert load("状态", "在职") == (True, day(9))
    assert load("状态,离职日期", f"待离职,{day(3)}") == (True, day(3))
    assert load("状态,离职日期", "在职,") == (True, None)
    assert "no longer leaving" in capsys.readouterr().err
    assert load("状态,离职日期", f"在职,{day(-1)}") == load("状态,离职日期", "离职,") == (False, day(-1))
    assert load("状态", "在职") == (True, None)


def test_the_only_administrator_gets_no_last_day_and_is_never_deactivated_by_one(administrator, people, tmp_path):
    assert "唯一的管理员" in edit(administrator, people["admin"], is_active="on", left_on=day(5)).text
    (tmp_path / "people.csv").write_text(f"username,left_on\nadmin,{day(5)}\n")
    with pytest.raises(CommandError, match="only administrator"):
        call_command("import_people", tmp_path / "people.csv")

    User.objects.create_superuser("second")
    User.objects.filter(username__in=["admin", "second"]).update(left_on=timezone.localdate() - timedelta(1))
    deactivate_leavers()

    assert User.objects.filter(username__in=["admin", "second"], is_active=True).count() == 1


def test_two_people_with_one_name_are_told_apart(administrator, people):
    department = people["employee"].department
    first = User.objects.create_user("zhangwei", name="张伟", employee_number="0801", department=department)
    second = User.objects.create_user("zhangwei2", name="张伟", manager=first)
    chooser = {"app_label": "accounts", "model_name": "user", "field_name": "manager", "term": "张伟"}

    links = administrator.post(PEOPLE, {"action": "invite", "_selected_action": [first.pk, second.pk]}).text
    choices = administrator.get("/admin/autocomplete/", chooser).json()["results"]

    assert all(words in links for words in ("张伟 (0801)", str(department), "张伟 (zhangwei2)"))
    assert [each["text"] for each in choices] == [f"张伟 (0801) · {department}", "张伟 (zhangwei2)"]
    assert "张伟 (0801)" in administrator.get(f"{PEOPLE}{second.pk}/change/").text
    assert "张伟 (0801)" in administrator.get(PEOPLE, {"q": "zhangwei2"}).text


@pytest.mark.parametrize("field", ["grade", "department", "entity", "cost_centre"])
def test_deleting_what_is_in_use_says_what_uses_it(administrator, people, field):
    used = getattr(people["employee"], field)
    page = f"/admin/accounts/{used._meta.model_name}/"

    one = administrator.post(f"{page}{used.pk}/delete/", {"post": "yes"})
    several = administrator.post(page, {"action": "delete_selected", "_selected_action": [used.pk], "post": "yes"})

    for answer in (one, several):
        assert all(words in answer.text for words in ("正在使用", people["employee"].label))
        assert "权限" not in answer.text
    assert type(used).objects.filter(pk=used.pk).exists()


def test_staff_who_may_not_see_people_get_their_number_and_can_delete_an_unused_grade(people, client):
    client.force_login(User.objects.create_user("writer", roles=["policy"]))
    grade, unused = people["employee"].grade, Grade.objects.create(code="unused")

    page = client.get(f"/admin/accounts/grade/{grade.pk}/delete/").text
    client.post(f"/admin/accounts/grade/{unused.pk}/delete/", {"post": "yes"})

    assert f"人员 ({grade.user_set.count()})" in page
    assert people["employee"].name not in page
    assert not Grade.objects.filter(code="unused").exists()
