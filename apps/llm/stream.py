"""Put a reply together from its chunks, in all the ways that providers send them."""

import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Any

from apps.core.text import storable
from apps.llm.errors import Failure, ProviderError
from apps.llm.messages import Reply, Request, ToolCall, Usage, is_object, message_tokens, request_tokens
from apps.llm.written_calls import WrittenCalls

THINK_OPEN, THINK_CLOSE = "<think>", "</think>"
LONGEST_REPLY = 200_000
MOST_CALLS = 32


@dataclass
class _PartialCall:
    name: str = ""
    fragments: list[str] = field(default_factory=list)

    def finished(self) -> ToolCall:
        arguments = "".join(self.fragments).strip() or "{}"
        # Some servers end by sending the whole arguments again.
        if len(self.fragments) > 1 and not is_object(arguments) and is_object(self.fragments[-1]):
            arguments = self.fragments[-1]
        # The id is ours, since theirs may be empty or repeat. Nine letters and digits suit the strictest template.
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)[:64] or "unnamed"
        return ToolCall(id=f"c{secrets.token_hex(4)}", name=name, arguments=storable(arguments))


class ReplyAssembler:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.calls: list[_PartialCall] = []
        self.finish_reason = ""
        self.usage: Usage | None = None
        self._calls_by_id: dict[str, _PartialCall] = {}
        self._calls_by_index: dict[int, _PartialCall] = {}
        self._written_calls = WrittenCalls()
        self._held = ""
        self._in_think_tags = self._is_past_thoughts = False
        self._size = 0

    @property
    def has_shown_text(self) -> bool:
        return bool(self.text and self.request.on_text)

    def add(self, chunk: dict[str, Any]) -> bool:
        """Take in one chunk, and say whether it carried anything: an empty one is no sign of life."""
        size = self._size
        if usage := chunk.get("usage"):
            self.usage = _read_usage(usage)
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            if thought := delta.get("reasoning_content") or delta.get("reasoning"):
                self._size += len(thought)
                self._add_reasoning(thought)
            if content := delta.get("content"):
                self._size += len(content)
                self._add_content(content)
            for fragment in delta.get("tool_calls") or ():
                self._add_call_fragment(fragment)
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if self._size > LONGEST_REPLY or len(self.calls) > MOST_CALLS:
            raise ProviderError(Failure.TOO_LONG, "The reply did not end.")
        return self._size > size

    def reply(self) -> Reply:
        """Nothing may be acted on unless the provider said that it had finished."""
        if self.finish_reason == "content_filter":
            raise ProviderError(Failure.FILTERED, "The reply was stopped by a filter.")
        if self.finish_reason == "length":
            raise ProviderError(Failure.TOO_LONG, "The reply reached the model's limit of length.")
        if self.finish_reason in {"", "error", "abort", "insufficient_system_resource"}:
            raise ProviderError(Failure.CUT, f"The stream ended with {self.finish_reason or 'no finish reason'}.")
        (self._add_reasoning if self._in_think_tags else self._add_text)(self._held)
        self._show(self._written_calls.last_prose())
        reply = Reply("".join(self.text), "".join(self.reasoning), self._finished_calls(), self.usage or Usage())
        if not self.usage:  # Limits must hold with a server that counts nothing.
            reply.usage.add(Usage(request_tokens(self.request), message_tokens(reply.as_message())))
        return reply

    def _finished_calls(self) -> list[ToolCall]:
        """A server that half understood a written call also sends a broken copy of it, so the written ones win."""
        written = [_PartialCall(name, [arguments]) for name, arguments in self._written_calls.calls()]
        if len(written) > MOST_CALLS:
            raise ProviderError(Failure.TOO_LONG, "The reply has too many calls.")
        return [call.finished() for call in written or self.calls]

    def _add_content(self, content: str) -> None:
        """A server without a reasoning parser leaves the thoughts at the start of the content, in tags."""
        if self._is_past_thoughts:
            self._add_text(content)
            return
        content, self._held = self._held + content, ""
        if self._in_think_tags:
            thought, closed, rest = content.partition(THINK_CLOSE)
            if closed:
                self._in_think_tags = False
                self._add_reasoning(thought)
                self._add_content(rest)
            else:
                self._add_reasoning(content[: -len(THINK_CLOSE)])
                self._held = content[-len(THINK_CLOSE) :]
        elif (content := content.lstrip()).startswith(THINK_OPEN):
            self._in_think_tags = True
            self._add_content(content.removeprefix(THINK_OPEN))
        elif THINK_OPEN.startswith(content):
            self._held = content
        else:
            self._add_text(content)

    def _add_text(self, text: str) -> None:
        self._is_past_thoughts = True
        self._show(self._written_calls.prose_in(text) if self.request.tools else text)

    def _show(self, text: str) -> None:
        if text := storable(text):
            self.text.append(text)
            if self.request.on_text:
                self.request.on_text(text)

    def _add_reasoning(self, thought: str) -> None:
        if thought := storable(thought):
            self.reasoning.append(thought)
            self.request.on_thinking(thought)

    def _add_call_fragment(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        call = self._call_for(fragment.get("id"), fragment.get("index"), name)
        call.name = call.name or name
        if arguments:
            call.fragments.append(
                arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            )
        self._size += len(name) + len(str(arguments))

    def _call_for(self, their_id: str | None, index: int | None, name: str) -> _PartialCall:
        """A known id selects its call and a new one opens a call. Failing that the index does, or else the latest."""
        if their_id:
            call = self._calls_by_id.get(their_id)
        elif index is not None:
            call = self._calls_by_index.get(index)
        else:
            call = self.calls[-1] if self.calls else None
            if call and name and call.name and (name != call.name or is_object("".join(call.fragments))):
                call = None
        if call is None:
            self.calls.append(call := _PartialCall())
        if their_id:
            self._calls_by_id[their_id] = call
        if index is not None:
            self._calls_by_index[index] = call
        return call


def _read_usage(usage: dict[str, Any]) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    return Usage(
        *(max(0, int(count or 0)) for count in (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached))
    )
