"""A trip as a whole: its order, plans and bookings together."""
