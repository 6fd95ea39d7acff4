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
from gogo_site.embedded.layout import Layout, is_root
from gogo_site.embedded.programs import installed_programs
from gogo_site.embedded.servers import Postgres, Server, Valkey
from gogo_site.home import Home

LEAST_FREE_BYTES = 100 * 2**20


@contextmanager
def embedded_servers(home: Home) -> Iterator[None]:
    """Start whichever servers no URL replaces. The last command to leave stops them.

    Each command holds a shared lock meanwhile. The kernel releases it however the command ends, so servers that a
    killed command left behind are taken over, and later stopped, by the next.
    """
    kinds = [kind for kind, url in ((Postgres, "DATABASE_URL"), (Valkey, "REDIS_URL")) if not environment.text(url)]
    if not kinds:
        yield
        return
    layout = Layout(home)
    programs = installed_programs()
    home.create()
    turn = home.path / "servers.lock"
    with file_lock(turn):
        layout.create()
    if shutil.disk_usage(layout.data).free < LEAST_FREE_BYTES:
        raise SetupError.disk_full(layout.data)
    with (home.path / "servers-in-use.lock").open("a") as in_use:
        try:
            with file_lock(turn):
                fcntl.flock(in_use, fcntl.LOCK_SH)
                _start([kind(layout, programs) for kind in kinds], layout)
            yield
        finally:
            with file_lock(turn):
                if _is_last_user(in_use):
                    Valkey(layout, programs).stop()
                    Postgres(layout, programs).stop()
                fcntl.flock(in_use, fcntl.LOCK_UN)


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
