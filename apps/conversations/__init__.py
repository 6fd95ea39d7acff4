"""Conversations: their transcript, runs, numbered events and cards."""
