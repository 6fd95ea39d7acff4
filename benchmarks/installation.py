"""A throwaway GoGo home, with its own PostgreSQL and Valkey. Processes started meanwhile inherit its settings."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connection

from gogo_site.embedded.layout import Layout
from gogo_site.embedded.lifecycle import embedded_servers
from gogo_site.home import Home

KEPT_SETTINGS = {"GOGO_CACHE", "GOGO_CONDA_CHANNEL"}
# Neither compression nor a user's limits may cut a turn short.
UNLIMITED = dict.fromkeys(["GOGO_LLM_CONTEXT_TOKENS", "GOGO_DAILY_TOKENS", "GOGO_MESSAGES_A_MINUTE"], str(10**9))


@contextmanager
def throwaway_installation(**settings: str) -> Iterator[None]:
    for name in list(os.environ):
        if name in {"DATABASE_URL", "REDIS_URL"} or (name.startswith("GOGO_") and name not in KEPT_SETTINGS):
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="gogo-benchmark-") as folder:
        home = Home(Path(folder).resolve())
        os.environ.update(
            {"GOGO_EMBEDDING_MODEL": "off", **UNLIMITED, **settings},
            DJANGO_SETTINGS_MODULE="gogo_site.settings",
            GOGO_HOME=str(home.path),
            GOGO_ENV_FILE=os.devnull,
        )
        django.setup()
        try:
            with embedded_servers(home):
                _seed()
                yield
        finally:
            Layout(home).delete()


def _seed() -> None:
    from apps.demo.company import prepare_demo  # Models can be imported only once Django is set up.

    call_command("migrate", verbosity=0)
    prepare_demo(password=os.urandom(16).hex())
    connection.close()
    connection.close_pool()
