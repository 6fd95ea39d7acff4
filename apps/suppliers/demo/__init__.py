"""Invented flights, trains and hotels. The same question always gets the same answer."""
