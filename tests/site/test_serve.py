"""A real company, on servers of its own that a .env names."""

import signal
import threading
from contextlib import closing

import pytest

from tests.support.api import PASSWORD, Api
from tests.support.processes import MANAGE, Installation, OwnServers, free_port, kill, refusal
from tests.support.scripted_model import ScriptedModel, reply
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with OwnServers(tmp_path_factory.mktemp("servers")) as servers:
        servers.sql("CREATE DATABASE company")
        servers.sql(f"CREATE USER plain PASSWORD '{servers.password}'")
        yield servers


@pytest.fixture(scope="module")
def scripted():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="module")
def installation(tmp_path_factory, servers, scripted):
    folder = tmp_path_factory.mktemp("serve")
    lines = [f"DATABASE_URL={servers.url('company')}", f"REDIS_URL={servers.redis_url}"]
    lines += [f"GOGO_LLM_BASE_URL={scripted.url}", "GOGO_LLM_MODEL=scripted"]
    (folder / ".env").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    with Installation(folder, GOGO_ENV_FILE=str(folder / ".env")) as installation:
        yield installation


@pytest.fixture(scope="module")
def webs(installation):
    """Two web processes, started at once on the empty database, and then its first administrator."""
    webs = [installation.start("serve", "--role", "web", GOGO_PORT=str(free_port())) for _ in range(2)]
    for web in webs:
        web.ready()
    account = ["--noinput", "--username", "boss", "--email", "boss@example.com"]
    made = installation.run("createsuperuser", *account, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    assert made.returncode == 0, made.stderr
    return webs


def begin_an_endless_answer(web, scripted):
    scripted.script(reply("我想一想", threading.Event()))
    chat = Api(web.site, "boss").chat()
    started = chat.send("订会议室")
    wait_for(lambda: any(event["type"] == "text" for event in chat.events()), "the first words")
    return chat, started


def test_an_empty_database_says_how_to_make_the_first_administrator(installation, webs):
    assert all("createsuperuser" in web.output for web in webs)
    assert not (installation.home.path / "servers").exists()


def test_the_demo_refuses_a_real_database(installation, webs):
    assert "has real accounts" in refusal(installation.run("demo"))


def test_stop_reaches_a_run_in_another_process(webs, scripted):
    chat, started = begin_an_endless_answer(webs[0], scripted)

    with closing(chat.api), closing(Api(webs[1].site, "boss")) as elsewhere:
        elsewhere.post(f"{chat.path}stop/").raise_for_status()
        answer = chat.answer_to(started)

    assert (answer.finished["status"], answer.text) == ("stopped", "我想一想")


def test_a_run_whose_process_was_killed_becomes_interrupted(installation, servers, webs, scripted):
    doomed = installation.start("serve", "--role", "web").ready()
    background = [installation.start("serve", "--role", role) for role in ("worker", "scheduler")]
    chat, started = begin_an_endless_answer(doomed, scripted)

    kill(*doomed.family())
    chat.api.base_url = f"{webs[0].site}/api/v1/"
    # Instead of waiting for the heartbeat to grow old.
    servers.sql("UPDATE conversations_run SET heartbeat_at = now() - interval '1 hour'", "company")

    with closing(chat.api):
        assert chat.answer_to(started).finished["status"] == "interrupted"
        scripted.script(reply("好的"))
        assert chat.say("订会议室").finished["status"] == "completed"
    for role in background:
        role.send(signal.SIGTERM)
    assert [role.process.wait(60) for role in background] == [0, 0]
    assert [len(role.output.splitlines()) for role in background] == [1, 1]


@pytest.mark.parametrize(
    ("database", "options", "says"),
    [
        ("no_vectors", "OWNER plain", "CREATE EXTENSION vector"),
        ("not_owned", "", "make it the database's owner"),
        ("latin", "OWNER plain TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'", "'UTF8'"),
    ],
    ids=["no right to pgvector", "no right to tables", "not UTF-8"],
)
def test_an_unfit_database_is_explained(installation, servers, database, options, says):
    servers.sql(f"CREATE DATABASE {database} {options}")

    assert says in refusal(installation.run("serve", DATABASE_URL=servers.url(database, "plain")))


def test_manage_py_does_not_migrate_unasked(installation, servers):
    result = installation.run("serve", program=MANAGE, DATABASE_URL=servers.url("postgres"))

    assert refusal(result) == "The database is not up to date: run python manage.py migrate."


@pytest.mark.parametrize(
    ("name", "url"),
    [("DATABASE_URL", "postgres://gogo:hush@127.0.0.1:{port}/gogo"), ("REDIS_URL", "redis://:hush@127.0.0.1:{port}")],
)
def test_an_unreachable_server_is_named_without_its_password(installation, name, url):
    sentence = refusal(installation.run("serve", **{name: url.format(port=free_port())}))

    assert f"check {name}" in sentence
    assert "hush" not in sentence
