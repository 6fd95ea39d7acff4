"""What agents can do. The guided handlers call the same functions."""
