"""Keep a home's servers up for as long as any command is using them."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from apps.core.errors import SetupError
from apps.core.locks import file_lock
from apps.core.progress import report
from gogo_site import environment
from gogo_site.embedded.interrupts import uninterrupted
from gogo_site.embedded.layout import Layout, is_root
from gogo_site.embedded.programs import installed_programs, programs_folder
from gogo_site.embedded.servers import Postgres, Server, Valkey
from gogo_site.home import Home

LEAST_FREE_BYTES = 100 * 2**20
TURN = "servers.lock"


@contextmanager
def embedded_servers(home: Home) -> Iterator[None]:
    """Start whichever servers no URL replaces. The last command to leave stops them.

    Each command holds a shared lock meanwhile. The kernel releases it however the command ends, so servers that a
    killed command left behind are taken over, and later stopped, by the next.
    """
    if not _wanted():
        yield
        return
    layout = Layout(home)
    programs = installed_programs()
    servers = [kind(layout, programs) for kind in (Postgres, Valkey)]
    home.create()
    turn = home.path / TURN
    with file_lock(turn):
        layout.create()
    _require_free_space(layout)
    with (home.path / "servers-in-use.lock").open("a") as in_use:
        try:
            with file_lock(turn):
                fcntl.flock(in_use, fcntl.LOCK_SH)
                _start([server for server in servers if type(server) in _wanted()], layout)
            yield
        finally:
            with uninterrupted(), file_lock(turn):
                if _is_last_user(in_use):
                    for server in reversed(servers):
                        server.stop()
                fcntl.flock(in_use, fcntl.LOCK_UN)


def revive_servers(home: Home) -> bool:
    """Within `embedded_servers`, start again those that have died. True if there were any."""
    layout = Layout(home)
    dead = [server for kind in _wanted() if not (server := kind(layout, programs_folder())).process()]
    for server in dead:
        report(f"{server.title} ended unexpectedly (see {server.log}), and is being started again")
        _require_free_space(layout)
        with uninterrupted(), file_lock(home.path / TURN):
            server.start()
    return bool(dead)


def _wanted() -> list[type[Server]]:
    replaced_by: dict[type[Server], str] = {Postgres: "DATABASE_URL", Valkey: "REDIS_URL"}
    return [kind for kind, url in replaced_by.items() if not environment.text(url)]


def _require_free_space(layout: Layout) -> None:
    if shutil.disk_usage(layout.data).free < LEAST_FREE_BYTES:
        raise SetupError.disk_full(layout.data)


def _start(servers: list[Server], layout: Layout) -> None:
    if stopped := [server.title for server in servers if not server.process()]:
        where = f" (running as root, so their data is in {layout.data})" if is_root() else ""
        report(f"Starting {' and '.join(stopped)}{where}")
    for server in servers:
        server.start()


def _is_last_user(in_use: IO[str]) -> bool:
    try:
        fcntl.flock(in_use, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
