"""The way of a message, from the page, the socket or REST to an answer."""
