"""Priced plans for an order."""
