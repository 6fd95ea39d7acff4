import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models.signals import post_save
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from apps.accounts.models import User
from apps.accounts.roles import PERMISSIONS, Role
from apps.core.models import AuditEntry
from apps.intents.models import Example, IntentRule

RULES, EXAMPLES = "/admin/intents/intentrule/", "/admin/intents/example/"


@pytest.fixture
def staff(people, client):
    User.objects.update(language="en")
    client.force_login(people["policy"])
    with translation.override(translation.get_language()):
        yield client


def upload(client, place, content):
    file = SimpleUploadedFile("table.csv", content.encode() if isinstance(content, str) else content)
    return client.post(f"{place}import/", {"file": file})


def apply(client, place, preview):
    fingerprint = re.search(r'name="fingerprint" value="(\w+)"', preview.text)[1]
    return client.post(f"{place}import/", {"fingerprint": fingerprint}, follow=True)


def test_rules_are_previewed_and_then_applied_with_history_and_audit(staff):
    old = IntentRule.objects.create(name="007", intent="greeting", pattern="ahoy", veto="no", position=7)
    text = "规则表\n名称;意图;匹配模式;顺序;启用;备注\n007;查询航班;ahoy;;否\n新;search TRAINS;^高铁;1,200;\n"

    preview = upload(staff, RULES, text.encode("gbk"))

    assert "1 to add, 1 to change, 0 unchanged." in preview.text
    assert "<del>Greeting</del></td><td><ins>Search flights</ins>" in preview.text
    assert "will be ignored: 备注" in preview.text
    assert not IntentRule.objects.filter(name="新").exists()

    assert "Imported: 1 added, 1 changed, 0 unchanged." in apply(staff, RULES, preview).text
    rules = IntentRule.objects.filter(name__in=["007", "新"])
    assert list(rules.values_list("intent", "pattern", "veto", "position", "is_active")) == [
        ("flight_search", "ahoy", "no", 7, False),
        ("train_search", "^高铁", "", 1200, True),
    ]
    assert list(old.history.values_list("history_type", "intent")) == [("~", "flight_search"), ("+", "greeting")]
    assert rules[1].history.get().history_user.username == "policy"
    entry = AuditEntry.objects.get(action="intentrule.imported", actor__username="policy")
    assert entry.data | entry.text.data == {"file": "table.csv", "added": 1, "changed": 1, "unchanged": 0}
    assert "already imported" in apply(staff, RULES, preview).text


def test_every_problem_is_named_by_row_and_column_and_nothing_is_imported(staff):
    rows = [
        "name,intent,pattern,position,active",
        "good,greeting,a,1,yes",
        "",
        "b,flights,(?=a),1.000,perhaps",
        "good,greeting,b,1,yes",
        f"{'n' * 101},greeting,a*,-1,",
        ",greeting,a\0,99999999999,",
    ]

    page = upload(staff, RULES, "\n".join(rows))

    problems = {problem.place: problem.message for problem in page.context["problems"]}
    cells = ["{1}{0}".format(*re.findall(r"\d+|\b[A-Z]\b", place)) for place in problems]
    assert cells == ["B4", "C4", "D4", "E4", "C5", "A6", "C6", "D6", "A7", "C7", "D7"]
    assert "RE2 has no lookahead" in problems["Row 4, column C (pattern)"]
    assert "Row 2 has “good” too" in page.text
    assert "fingerprint" not in page.text
    assert not IntentRule.objects.filter(name="good").exists()


def test_a_row_that_is_repeated_exactly_counts_once(staff):
    preview = upload(staff, EXAMPLES, "text,intent\nahoy there,greeting\n ahoy\xa0there ,问候\n")

    assert "1 to add, 0 to change, 0 unchanged." in preview.text


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(("place", "model"), [(RULES, IntentRule), (EXAMPLES, Example)])
def test_an_export_in_chinese_imports_in_english_as_unchanged(staff, kind, place, model):
    for text in ["=a", "-b ", "@c", "'d", "'=e", "007", '^(f|"g")\r\n,;']:
        IntentRule.objects.create(name=text, intent="greeting", pattern=text, needs_date=True, is_active=False)
        Example.objects.create(text=text, intent="unknown")
    User.objects.update(language="zh-hans")
    exported = staff.get(f"{place}export.{kind}").content
    User.objects.update(language="en")

    preview = upload(staff, place, exported)

    assert f"0 to add, 0 to change, {model.objects.count()} unchanged." in preview.text


def test_the_export_button_keeps_the_filter_and_the_search(staff):
    for text, intent in [("zq one", "greeting"), ("zq two", "unknown"), ("other", "greeting")]:
        Example.objects.create(text=text, intent=intent)
    page = staff.get(f"{EXAMPLES}?intent__exact=greeting&q=zq").text

    exported = staff.get(html.unescape(re.search(r'href="([^"]*export\.csv[^"]*)"', page)[1]))

    assert exported.text == '\ufeff"sentence","intent"\r\n"zq one","Greeting"\r\n'


def test_a_preview_that_is_out_of_date_is_shown_again_and_not_applied(staff):
    preview = upload(staff, EXAMPLES, "text,intent\nzq one,greeting\nzq two,greeting\n")
    Example.objects.create(text="zq two", intent="unknown")

    again = apply(staff, EXAMPLES, preview)

    assert "Something changed after the preview" in again.text
    assert "1 to add, 1 to change" in again.text
    assert not Example.objects.filter(text="zq one").exists()
    assert "1 added, 1 changed" in apply(staff, EXAMPLES, again).text


def test_a_changed_example_keeps_its_vector_and_tells_the_caches(staff):
    before = Example.objects.create(text="zq", intent="unknown")
    Example.objects.filter(pk=before.pk).update(embedding=[1, 0], embedder="test")
    saved = []

    def listen(instance, **_):
        saved.append(instance.text)

    post_save.connect(listen, sender=Example)
    apply(staff, EXAMPLES, upload(staff, EXAMPLES, "text,intent\nzq,greeting"))
    post_save.disconnect(listen, sender=Example)

    after = Example.objects.get(text="zq")
    assert (after.intent, list(after.embedding), saved, after.history.count()) == ("greeting", [1, 0], ["zq"], 2)
    assert after.updated_at > before.updated_at


def test_thousands_of_examples_take_few_queries(staff):
    for intent, outcome in [("greeting", "5000 added"), ("unknown", "5000 changed")]:
        text = "text,intent\n" + "".join(f"zq 这是一句足够长的用来凑文件大小的话 {n},{intent}\n" for n in range(5000))
        preview = upload(staff, EXAMPLES, text)
        assert "And 4800 more." in preview.text
        with CaptureQueriesContext(connection) as queries:
            assert outcome in apply(staff, EXAMPLES, preview).text
            assert len(queries) < 80

    assert Example.objects.filter(text__startswith="zq ", intent="unknown").count() == 5000


@pytest.mark.parametrize("verbs", [[], ["view"], ["view", "add"], ["view", "change"]])
def test_importing_needs_add_and_change_and_exporting_needs_view(people, client, monkeypatch, verbs):
    monkeypatch.setitem(PERMISSIONS, Role.FINANCE, {f"intents.{verb}_example" for verb in verbs})
    client.force_login(people["finance"])

    assert upload(client, EXAMPLES, "text,intent\nzq,greeting").status_code == 403
    assert f"{EXAMPLES}import/" not in client.get(EXAMPLES).text
    assert client.get(f"{EXAMPLES}export.csv").status_code == (200 if verbs else 403)
