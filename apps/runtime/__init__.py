"""The agent loop, its tools, hooks and memory. It knows nothing of travel."""
