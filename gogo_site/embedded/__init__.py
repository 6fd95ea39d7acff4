"""PostgreSQL and Valkey, installed from conda-forge and run for one home."""
