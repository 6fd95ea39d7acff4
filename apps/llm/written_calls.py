"""Tool calls that come as text, from a weak model or from a server whose parser does not know the model's tags."""

import json
import re

from apps.llm.errors import Failure, ProviderError

OPENING = re.compile(r'<\|?tool|<function|\[TOOL_CALLS|\{\s*"name"')
# The end of a chunk that the next one could make into an opening.
UNDECIDED = re.compile(r'(<\|?[a-z]{0,7}|\[[A-Z_]{0,9}|\{\s{0,20}("[a-z]{0,4})?)\Z')
WRAPPING = re.compile(r"(</?\|?tool[a-z_]*\|?>|\[TOOL_CALLS\]|```(json)?|[\s,\[\]])*")


class WrittenCalls:
    """Keeps everything from the first sign of a call away from the reader."""

    def __init__(self) -> None:
        self._undecided = ""
        self._written: list[str] = []

    def prose_in(self, text: str) -> str:
        if self._written:
            self._written.append(text)
            return ""
        text, self._undecided = self._undecided + text, ""
        if sign := OPENING.search(text):
            self._written.append(text[sign.start() :])
        elif sign := UNDECIDED.search(text):
            self._undecided = sign[0]
        return text[: sign.start()] if sign else text

    def last_prose(self) -> str:
        return self._undecided

    def calls(self) -> list[tuple[str, str]]:
        """Names and arguments. Words among or after them mean that the model may be quoting a call, not making it."""
        written, calls = "".join(self._written), []
        rest = written
        try:
            while rest := WRAPPING.sub("", rest, count=1):
                call, end = json.JSONDecoder().raw_decode(rest)
                name, arguments, rest = call["name"], call["arguments"], rest[end:]
                calls.append((str(name), arguments if isinstance(arguments, str) else _json(arguments)))
        except (ValueError, LookupError, TypeError, RecursionError):
            calls = []
        if written and not calls:
            raise ProviderError(Failure.GARBLED, f"A tool call came as text: {written[:60]}")
        return calls


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
