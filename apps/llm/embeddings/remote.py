from urllib.parse import urlsplit

import numpy as np
import openai

from apps.core.redaction import redact
from apps.llm.embeddings.base import Embedder, EmbedderError, Vectors

# DashScope takes no more texts in a request, and llama.cpp by default no longer one.
BATCH = 10
LONGEST_TEXT = 500


class RemoteEmbedder(Embedder):
    def __init__(self, base_url: str, api_key: str, model: str) -> None:
        self.model = model
        self.client = openai.OpenAI(base_url=base_url, api_key=api_key or "none", timeout=10, max_retries=1)
        width = self.vectors(["hello"]).shape[1]
        self.name = f"{model}@{urlsplit(base_url).netloc.rpartition('@')[2]}/{width}"[-200:]

    def vectors(self, texts: list[str]) -> Vectors:
        rows: list[list[float]] = []
        try:
            for start in range(0, len(texts), BATCH):
                batch = [text[:LONGEST_TEXT] or " " for text in texts[start : start + BATCH]]
                # Without the format it asks for base64, which not every server has.
                reply = self.client.embeddings.create(model=self.model, input=batch, encoding_format="float")
                rows += [item.embedding for item in sorted(reply.data, key=lambda item: item.index or 0)]
            return np.array(rows, dtype=np.float32).reshape(len(texts), len(rows[0]))
        except (openai.OpenAIError, AttributeError, TypeError, ValueError, IndexError) as error:
            raise EmbedderError(
                f"The embedding endpoint failed ({redact(str(error))[:200]}): check GOGO_EMBEDDING_BASE_URL, "
                "GOGO_EMBEDDING_MODEL and GOGO_EMBEDDING_API_KEY."
            ) from error
