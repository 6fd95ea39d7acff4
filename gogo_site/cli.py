"""The command line: bring up what a command needs, run it, and put failures of set-up in one sentence."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
import psycopg
import redis
from django.conf import settings
from django.core.management import ManagementUtility, call_command, get_commands
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from apps.core.errors import SetupError
from apps.core.progress import report
from gogo_site import environment
from gogo_site.development import DEVELOPMENT_COMMANDS
from gogo_site.embedded.lifecycle import embedded_servers
from gogo_site.home import Home

NEED_NO_SERVER = {
    "check", "collectstatic", "compilemessages", "diffsettings", "findstatic", "help", "makemessages", "spectacular",
    "startapp", "version",
}  # fmt: skip
# Migrating first would undo what these are asked to do or show.
MANAGE_MIGRATIONS = {"makemigrations", "migrate", "showmigrations", "sqlmigrate", "squashmigrations", "dbshell"}
MIGRATION_LOCK = 0x60_60


def gogo() -> None:
    """`gogo COMMAND` and `./run COMMAND`."""
    _run([environment.command_name(), *sys.argv[1:]], migrate=True)


def manage() -> None:
    """`manage.py COMMAND`."""
    os.environ["GOGO_COMMAND"] = "python manage.py"
    _run(sys.argv, migrate=sys.argv[1:2] == ["demo"])


def _run(argv: list[str], *, migrate: bool) -> None:
    command = argv[1] if len(argv) > 1 else "help"
    if command in DEVELOPMENT_COMMANDS:
        sys.exit(DEVELOPMENT_COMMANDS[command](argv[2:]))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gogo_site.settings")
    with _plain_failures():
        _end_cleanly_on_signals()
        environment.load_env_file()
        django.setup()
        if command not in get_commands() or command in NEED_NO_SERVER or {"-h", "--help"} & set(argv):
            ManagementUtility(argv).execute()
            return
        with embedded_servers(Home.configured()):
            _check_connections()
            if migrate and command not in MANAGE_MIGRATIONS:
                _migrate()
            try:
                ManagementUtility(argv).execute()
            finally:
                connection.close()
                connection.close_pool()  # type: ignore[attr-defined]


def _end_cleanly_on_signals() -> None:
    def interrupt(_number: int, _frame: object) -> None:
        # A second Ctrl-C must not abandon the clean-up that the first one began.
        for number in endings:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    endings = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        endings.append(signal.SIGHUP)
    for number in endings:
        signal.signal(number, interrupt)


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except SetupError as error:
        sys.exit(str(error))
    except OSError as error:
        if error.errno in {errno.ENOSPC, errno.EDQUOT}:
            sys.exit(str(SetupError.disk_full(error.filename or environment.home_folder())))
        if error.errno in {errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST} and error.filename:
            sys.exit(
                f"{error.filename} cannot be used ({error.strerror}): GOGO_HOME and GOGO_CACHE must name folders "
                "that you can write to."
            )
        raise
    except DatabaseError as error:
        if isinstance(error.__cause__, psycopg.errors.DiskFull):
            sys.exit(str(SetupError.disk_full("the database's folder")))
        raise


def _check_connections() -> None:
    """Try each server once, directly: the pool would wait half a minute and then hide the cause."""
    try:
        psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}).close()
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise SetupError(f"PostgreSQL cannot be reached ({cause}): check DATABASE_URL and the server.") from error
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=10, retry=None) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise SetupError(f"Redis cannot be reached ({error}): check REDIS_URL and the server.") from error


def _migrate() -> None:
    with connection.cursor() as cursor:
        # Several roles may start at once against one database.
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            report("Preparing the database")
        # Also with nothing to migrate: this is what installs newly shipped places and rules.
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
