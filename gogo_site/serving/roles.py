"""Run one role in this process. The supervisor starts each as `python -m gogo_site.serving.roles ROLE HOST PORT`."""

import os
import sys
import threading
import warnings
from collections.abc import Callable

import django

from apps.core.schedule import SCHEDULE
from gogo_site.collector import collect_rarely

ROLES = ("web", "worker", "scheduler")


def run_role(role: str, host: str, port: int, *, on_ready: Callable[[], None] = lambda: None) -> None:
    from apps.llm.embeddings import embedder
    from gogo_site.celery import app

    if role != "scheduler":
        embedder.load_in_background()
    if role == "web":
        from gogo_site.serving.web import serve_web

        serve_web(host, port, on_ready=on_ready)
        return
    on_ready()
    # Django's checks are for developers, and would load every view.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    if role == "worker":
        # Celery warns about root because of pickled messages; ours are JSON.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        # And, whenever Redis goes away, about late acknowledgement, which no task of ours uses.
        warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
        # It announces its shutdown on standard output, however quiet it is told to be.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", "--pool=threads", "--concurrency=4", f"--hostname={os.getpid()}@%h", *alone])
    else:
        app.loader.import_default_modules()
        app.conf.beat_schedule = SCHEDULE
        # Every job is harmless to repeat, so the schedule needs no file.
        app.start(["--quiet", "beat", "--scheduler=celery.beat.Scheduler"])


def _end_with_supervisor() -> None:
    """The supervisor holds our standard input open. If it is killed, we must not stay behind holding the port."""
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    collect_rarely()
    django.setup()
    run_role(sys.argv[1], sys.argv[2], int(sys.argv[3]))
