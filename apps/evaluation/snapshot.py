from contextlib import suppress

import psycopg
from django.db import connection

# Django's own cursor prepares no statement.
_PLAIN = {"cursor_factory": psycopg.Cursor, "prepare_threshold": 5}


class Snapshot:
    """A copy of every table of a throwaway database. Putting it back is far quicker than seeding again."""

    def __init__(self) -> None:
        tables, self._parameters = connection.introspection.table_names(), connection.get_connection_params()
        self._database: psycopg.Connection | None = None
        # Each write leaves a row with a newer xmin, or one row fewer.
        self._survey = " UNION ALL ".join(
            f"SELECT '{table}', count(*), max(xmin::text::bigint) FROM {table}" for table in tables
        )
        self.execute("CREATE SCHEMA snapshot", *(f"CREATE TABLE snapshot.{name} AS TABLE {name}" for name in tables))
        self._untouched = self._states()

    def restore(self) -> None:
        if changed := [table for table, *_ in self._states() - self._untouched]:
            self.execute(
                # Switches off triggers, and with them foreign keys.
                "SET LOCAL session_replication_role = replica",
                *(f"DELETE FROM {table}; INSERT INTO {table} TABLE snapshot.{table}" for table in changed),
            )
            self._untouched = self._states()

    def execute(self, *statements: str) -> None:
        self._connected().execute(";".join(statements).encode())

    def _states(self) -> set[tuple[str, int, int | None]]:
        return set(self._connected().execute(self._survey.encode(), prepare=True))

    def _connected(self) -> psycopg.Connection:
        """Its own connection: Django refuses a thread on which an event loop is running."""
        if self._database:
            with suppress(psycopg.OperationalError):
                self._database.execute("")
                return self._database
        self._database = psycopg.connect(**self._parameters | _PLAIN, autocommit=True)
        return self._database
