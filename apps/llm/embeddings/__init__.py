"""Sentences as vectors: from a local model by default, or a folder on disk, or a compatible endpoint."""

from apps.llm.embeddings.base import Embedder, EmbedderError
from apps.llm.embeddings.loader import embedder

__all__ = ["Embedder", "EmbedderError", "embedder"]
