"""Where flights, trains and hotels come from."""
