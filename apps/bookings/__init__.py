"""Tickets and rooms that were bought."""
