"""The three long-running roles, and the supervisor that runs them together."""
