"""Results too large for a history are kept here for a day, and passed by id."""

from hashlib import sha256
from typing import Annotated

from django.core.cache import cache
from django.utils.translation import gettext_lazy as _
from pydantic import Field

from apps.core.errors import NotFound
from apps.runtime.context import RunContext
from apps.runtime.tools import Effect, tool

KEPT_SECONDS = 24 * 3600
PAGE_CHARACTERS = 3000


def store_result(scope: str, content: str) -> str:
    """Returns the words that tell the model how to get it back."""
    # Letters only: a run of digits could be taken for a personal number and masked.
    result_id = sha256(content.encode()).hexdigest()[:10].translate(str.maketrans("0123456789", "ghjkmnpqrs"))
    cache.set(f"result:{scope}:{result_id}", content, KEPT_SECONDS)
    return f'fetch_result(id="{result_id}") has all {len(content)} characters.'


@tool(Effect.READS, _("Reading an earlier result"))
def fetch_result(
    context: RunContext, id: Annotated[str, Field(max_length=20)], offset: Annotated[int, Field(ge=0)] = 0
) -> str:
    """Read a result that was shortened."""
    content: str | None = cache.get(f"result:{context.scope}:{id}") if id.isalpha() else None
    if content is None:
        raise NotFound("no result is stored under this id any more. Make the original call again.")
    end = offset + PAGE_CHARACTERS
    return content[offset:end] + (f"\n[Continues at offset {end}.]" if end < len(content) else "")
