"""Bring up what a command needs, run it, and put failures of set-up in one sentence."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import django
import psycopg
from django.core.management import ManagementUtility, get_commands
from django.db import DatabaseError, ProgrammingError, connection
from django.utils import translation

from apps.core.disks import folder_of, has_less_free, is_database_full, is_out_of_space, temporary_folder
from apps.core.errors import SetupError
from gogo_site import environment
from gogo_site.backups.database import database_disk_full
from gogo_site.development import DEVELOPMENT_COMMANDS
from gogo_site.embedded.interrupts import interrupt_on_signals
from gogo_site.embedded.lifecycle import embedded_servers
from gogo_site.embedded.programs import programs_folder
from gogo_site.home import Home
from gogo_site.management import preparation
from gogo_site.management.throwaway import throwaway_home

NEED_NO_SERVER = {
    "check", "collectstatic", "compilemessages", "diffsettings", "findstatic", "help", "makemessages", "read_invoice",
    "spectacular", "startapp", "version",
}  # fmt: skip
# These start what they need themselves.
NEED_NO_SERVER |= {"evaluate", "restore"}
# Migrating first would undo what these are asked to do or show.
MANAGE_MIGRATIONS = {
    "makemigrations",
    "migrate",
    "showmigrations",
    "sqlmigrate",
    "squashmigrations",
    "dbshell",
    "backup",
}
EVALUATED_SETTINGS = ("GOGO_LLM_", "GOGO_EMBEDDING_", "GOGO_DIRECT_AGENTS", "GOGO_LOG_")
# Only half of their prompts can be translated.
ASK_QUESTIONS = {"createsuperuser", "changepassword"}
NEARLY_FULL_BYTES = 10 * 2**20


def execute(argv: list[str], *, migrate: bool) -> None:
    match argv[1:]:
        case [name, *arguments] if name in DEVELOPMENT_COMMANDS:
            sys.exit(DEVELOPMENT_COMMANDS[name](arguments))
        case ["help", name] if name in DEVELOPMENT_COMMANDS:
            sys.exit(DEVELOPMENT_COMMANDS[name](["--help"]))
    command = argv[1] if len(argv) > 1 else "help"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gogo_site.settings")
    with _plain_failures(), ExitStack() as leaving:
        environment.load_env_file()
        if command == "evaluate":
            interrupt_on_signals()
            leaving.enter_context(throwaway_home(also_kept=EVALUATED_SETTINGS))
        environment.check_settings()
        django.setup()
        utility = ManagementUtility(argv)
        utility.prog_name = environment.command_name()
        if command not in get_commands() or command in NEED_NO_SERVER or {"-h", "--help"} & set(argv):
            utility.execute()
            return
        with running_servers(expects_tables=command not in MANAGE_MIGRATIONS):
            if migrate and command not in MANAGE_MIGRATIONS:
                preparation.migrate()
                preparation.check_keys()
            if command == "dbshell":
                os.environ["PATH"] = f"{programs_folder()}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
            if command in ASK_QUESTIONS:
                translation.activate("en")
            utility.execute()
            sys.stdout.flush()


@contextmanager
def running_servers(*, expects_tables: bool = False) -> Iterator[None]:
    interrupt_on_signals()
    with embedded_servers(Home.configured()):
        preparation.check_postgres()
        preparation.check_redis()
        try:
            yield
        except ProgrammingError as error:
            lacking = isinstance(error.__cause__, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn)
            if lacking and expects_tables and preparation.has_unapplied_migrations():
                name = environment.command_name()
                raise SetupError(f"The database is not up to date: run {name} migrate.") from error
            raise
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except SetupError as error:
        sys.exit(str(error))
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        if is_out_of_space(error):
            sys.exit(_which_disk(error))
        unusable = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}
        if error.errno in unusable and error.filename:
            sys.exit(
                f"{error.filename} cannot be used ({error.strerror}): GOGO_HOME and GOGO_CACHE must name folders "
                "that you can write to."
            )
        raise
    except DatabaseError as error:
        if is_database_full(error):
            sys.exit(str(database_disk_full()))
        raise


def _which_disk(error: OSError) -> str:
    """If the error names no folder, one of GoGo's own is blamed only if it really has no room."""
    usual = [temporary_folder(), environment.home_folder(), environment.cache_folder()]
    if folder := folder_of(error) or next((each for each in usual if has_less_free(each, NEARLY_FULL_BYTES)), None):
        return str(SetupError.disk_full(folder))
    return "The disk that this command's output goes to is full: free some space there and run this again."
