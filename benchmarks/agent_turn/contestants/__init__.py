"""One module for each contestant. Each runs in a process of its own, and a peer in its own environment."""
