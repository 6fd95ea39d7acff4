"""Each hook does one thing around an agent's turn, its steps, its model calls or its tool calls."""
