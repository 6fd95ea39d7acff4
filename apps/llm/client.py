"""One streamed call to a model, with our own deadlines, retries and breaker."""

import asyncio
import json
import random
from collections.abc import AsyncIterator
from contextlib import aclosing
from hashlib import sha256
from typing import TYPE_CHECKING

import httpx2
from django.conf import settings
from pydantic_core import to_json

from apps.core.breaker import Admission, Breaker
from apps.llm.endpoints import Endpoint, ModelRole
from apps.llm.errors import ABOUT_THE_REQUEST, WORTH_RETRYING, Failure, ProviderError, classify
from apps.llm.messages import Reply, Request
from apps.llm.stream import ReplyAssembler
from apps.llm.wire import request_body

if TYPE_CHECKING:
    import openai

ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 0.4
REST_SECONDS = 30
# Reading to the end lets the connection be used again, but a server that lingers is not worth waiting for.
LINGER_SECONDS = 1
LONGEST_LINE = 2**20
# A read costs much the same for one chunk as for ten. So among many streams, one that has begun lets its chunks gather.
MANY_STREAMS, CROWDED_PAUSE_SECONDS = 16, 0.25

_streaming: set[ReplyAssembler] = set()
_clients: dict[tuple[asyncio.AbstractEventLoop, str, str], "openai.AsyncOpenAI"] = {}


def breaker_for(role: ModelRole) -> Breaker:
    endpoint = settings.GOGO_LLM[role]
    name = sha256(f"{endpoint.base_url} {endpoint.model} {endpoint.api_key}".encode()).hexdigest()[:16]
    return Breaker(f"model-{name}", rest_seconds=REST_SECONDS)


async def complete(request: Request) -> Reply:
    breaker = breaker_for(request.role)
    admission = await asyncio.to_thread(breaker.admit)
    if admission is Admission.REFUSED:
        raise ProviderError(Failure.RESTING)
    try:
        reply = await call_endpoint(settings.GOGO_LLM[request.role], request)
    except ProviderError as error:
        await asyncio.to_thread(breaker.succeeded if error.failure in ABOUT_THE_REQUEST else breaker.failed)
        raise
    if admission is not Admission.CLEAN:
        await asyncio.to_thread(breaker.succeeded)
    return reply


async def call_endpoint(endpoint: Endpoint, request: Request) -> Reply:
    """Try again only while the user has seen nothing of the reply."""
    attempt = 1
    while True:
        assembler = ReplyAssembler(request)
        try:
            await _stream(endpoint, request, assembler)
            return assembler.reply()
        except ProviderError as error:
            if error.failure not in WORTH_RETRYING or assembler.has_shown_text or attempt == ATTEMPTS:
                raise
        await asyncio.sleep(FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.8, 1.2))
        attempt += 1


async def close_clients() -> None:
    for key in [key for key in _clients if key[0] is asyncio.get_running_loop()]:
        await _clients.pop(key).close()


async def _stream(endpoint: Endpoint, request: Request, assembler: ReplyAssembler) -> None:
    import aiohttp
    import openai  # Slow to import, and most commands never call a model.

    now = asyncio.get_running_loop().time
    last_moment = now() + settings.GOGO_LLM_CALL_SECONDS
    _streaming.add(assembler)
    try:
        # The package's timeout is reset by keep-alive comments, so a silent model could hold a run for ever.
        async with asyncio.timeout_at(min(last_moment, now() + settings.GOGO_LLM_SILENCE_SECONDS)) as deadline:
            async with aclosing(await _send(endpoint, request)) as response:
                async for payloads in _data_lines(response.aiter_bytes()):
                    if b"[DONE]" in payloads:
                        last_moment = now() + LINGER_SECONDS
                    if _take(payloads, assembler, endpoint) or assembler.finish_reason:
                        deadline.reschedule(min(last_moment, now() + settings.GOGO_LLM_SILENCE_SECONDS))
                    if len(_streaming) >= MANY_STREAMS and assembler.has_shown_text and not assembler.finish_reason:
                        await asyncio.sleep(CROWDED_PAUSE_SECONDS)
    except openai.APIStatusError as error:
        body = error.response.text.replace(endpoint.api_key, "[key]") if endpoint.api_key else error.response.text
        raise classify(error.status_code, body, endpoint.profile) from None
    except openai.APIConnectionError as error:
        raise ProviderError(Failure.UNREACHABLE, str(error.__cause__ or error)) from None
    except (TimeoutError, httpx2.TransportError, aiohttp.ClientError) as error:
        if not assembler.finish_reason:
            failure = Failure.TIMED_OUT if deadline.expired() else Failure.CUT
            raise ProviderError(failure, type(error).__name__) from None
    finally:
        _streaming.discard(assembler)


async def _send(endpoint: Endpoint, request: Request) -> httpx2.Response:
    """Bytes both ways: the package's typed objects and its encoder would be most of a turn's CPU."""
    body = {"model": endpoint.model, "stream": True, **request_body(request, endpoint.profile)}
    return await _client_for(endpoint).post(
        "/chat/completions",
        content=to_json(body),
        cast_to=httpx2.Response,
        stream=True,
        # Only the endpoint's key, and never one from OPENAI_ADMIN_KEY.
        options={"security": {"bearer_auth": True}},
    )


async def _data_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """The payloads of server-sent events, as many at a time as have arrived."""
    rest = b""
    async for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > LONGEST_LINE:
            raise ProviderError(Failure.CUT, "The reply is not a stream of events.")
        yield [line[5:].strip() for line in lines if line.startswith(b"data:")]
    if rest.startswith(b"data:"):
        yield [rest[5:].strip()]


def _take(payloads: list[bytes], assembler: ReplyAssembler, endpoint: Endpoint) -> bool:
    progressed = False
    for payload in payloads:
        if payload in {b"[DONE]", b""}:
            continue
        try:
            chunk = json.loads(payload.decode())
            if chunk.get("error"):
                raise classify(None, json.dumps(chunk["error"], ensure_ascii=False), endpoint.profile)
            progressed |= assembler.add(chunk)
        except (ValueError, TypeError, AttributeError) as error:
            raise ProviderError(Failure.CUT, f"A chunk could not be read: {payload[:200]!r}") from error
    return progressed


def _client_for(endpoint: Endpoint) -> "openai.AsyncOpenAI":
    import openai

    key = (asyncio.get_running_loop(), endpoint.base_url, endpoint.api_key)
    if key not in _clients:
        _clients[key] = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            # Left empty, the package would send whatever OPENAI_API_KEY holds to this server.
            api_key=endpoint.api_key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=openai.DefaultAioHttpClient(),
        )
    return _clients[key]
