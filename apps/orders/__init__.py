"""Travel orders: a request to make a trip."""
