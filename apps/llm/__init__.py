"""Talking to language models and embedders. It knows nothing of travel."""
