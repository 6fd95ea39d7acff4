"""What a message asks for, and the dates and places in it."""
