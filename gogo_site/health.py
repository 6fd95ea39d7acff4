import logging

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from psycopg import OperationalError
from psycopg_pool import ConnectionPool

logger = logging.getLogger(__name__)

WAIT_SECONDS = 2


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        _ask_the_database()
        cache.get("healthz")
    except Exception as error:
        logger.warning("Not healthy: %s", error)
        return JsonResponse({"status": "unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def _ask_the_database() -> None:
    # A request waits half a minute for a connection, and a load balancer wants its answer sooner.
    pool: ConnectionPool = connection.pool  # type: ignore[attr-defined]
    pool.open()
    try:
        _select_one(pool)
    except OperationalError:
        pool.check()  # After the server restarts, the pool is full of dead connections.
        _select_one(pool)


def _select_one(pool: ConnectionPool) -> None:
    with pool.connection(timeout=WAIT_SECONDS) as pooled:
        pooled.execute("SELECT 1")
