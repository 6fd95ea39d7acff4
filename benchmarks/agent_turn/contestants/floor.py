"""The least that any runtime must do: no validation, no deadlines and no event loop."""

import json
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from benchmarks.agent_turn.scenario import INSTRUCTIONS, MODEL, TOOLS, Case, Contestant

FUNCTIONS = {function.__name__: function for function in TOOLS}
PARAMETERS = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "date": {"type": "string"}, "limit": {"type": "integer", "default": 5}},
    "required": ["city", "date"],
}
SCHEMAS = [
    {"type": "function", "function": {"name": name, "description": function.__doc__, "parameters": PARAMETERS}}
    for name, function in FUNCTIONS.items()
]


class Entry(Contestant):
    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        self.connection = HTTPConnection(urlsplit(base_url).netloc)

    async def take_turn(self, case: Case) -> None:
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": case.message},
        ]
        while calls := self._ask(messages):
            messages.append({"role": "assistant", "content": "", "tool_calls": calls})
            for call in calls:
                result = await FUNCTIONS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def _ask(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        body = json.dumps({"model": MODEL, "messages": messages, "tools": SCHEMAS, "stream": True})
        self.connection.request("POST", "/v1/chat/completions", body.encode(), {"Content-Type": "application/json"})
        calls: dict[int, dict[str, Any]] = {}
        for line in self.connection.getresponse():
            for choice in json.loads(line[6:])["choices"] if line.startswith(b"data: {") else ():
                if text := choice["delta"].get("content"):
                    self.deltas.append(text)
                for fragment in choice["delta"].get("tool_calls", ()):
                    call = calls.setdefault(fragment["index"], fragment)
                    if call is not fragment:
                        call["function"]["arguments"] += fragment["function"]["arguments"]
        return list(calls.values())
