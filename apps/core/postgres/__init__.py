"""The database backend: PostgreSQL, quick to recover from a restart."""
