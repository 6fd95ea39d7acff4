"""Turn a request into the body that one provider wants."""

from functools import lru_cache
from typing import Any

from apps.core.redaction import redact
from apps.llm.messages import Message, Request, is_object
from apps.llm.profiles import Profile

# A history is sent again at every step.
_redact = lru_cache(maxsize=4096)(redact)


def request_body(request: Request, profile: Profile) -> dict[str, Any]:
    body: dict[str, Any] = {"messages": [_outbound(message, profile) for message in request.messages]}
    if request.tools:
        # No `tool_choice`: several providers refuse it while thinking.
        body["tools"] = request.tools
    if request.json_object and profile.json_mode:
        body["response_format"] = {"type": "json_object"}
    if profile.stream_usage:
        body["stream_options"] = {"include_usage": True}
    thinking = 0 if request.json_object else request.thinking
    return body | profile.thinking_fields(thinking, has_tools=bool(request.tools)) | profile.extra_body


def _outbound(message: Message, profile: Profile) -> Message:
    sent = {**message, "content": _redact(message["content"])}
    if message["role"] == "assistant":
        reasoning = sent.pop("reasoning", "")
        if profile.reasoning_field and (reasoning or profile.reasoning_required):
            sent[profile.reasoning_field] = _redact(reasoning)
        if "tool_calls" in sent:
            sent["tool_calls"] = [_redacted_call(call) for call in sent["tool_calls"]]
    return sent


def _redacted_call(call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"]["arguments"]
    masked = _redact(arguments)
    if masked == arguments:
        return call
    # Masking a bare number leaves something that is not JSON.
    return {**call, "function": {**call["function"], "arguments": masked if is_object(masked) else "{}"}}
