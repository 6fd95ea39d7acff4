"""Cities and provinces, and the words for ways of travelling."""
