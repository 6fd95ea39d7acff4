"""One page for each person who has left or will: what they hold, owe and approve."""
