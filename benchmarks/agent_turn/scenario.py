"""The turn that every contestant takes. Peers import this, so it uses only the standard library."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

MODEL, API_KEY = "scripted", "unused"
CALLS, CHUNKS = 6, 300
PROMPTS = ("master", "conduct")
INSTRUCTIONS = "\n\n".join(
    (Path(__file__).parents[2] / f"prompts/{name}.md").read_text(encoding="utf-8").strip() for name in PROMPTS
)
SUBJECTS = [
    *("flights", "trains", "hotels", "taxis", "lounges", "visas"),
    *("coaches", "ferries", "cars", "meals", "offices", "venues"),
]
WORDS = ["The", "morning", "train", "上午的", "高铁", "costs", "553", "yuan,", "and", "酒店", "is", "nearby."]

# The names of the tools that have run in this process since the turn began.
tools_run: list[str] = []


@dataclass(frozen=True)
class Case:
    # Goes into every text of the turn, so that no cache has seen it before.
    number: int
    calls_per_reply: int
    earlier_exchanges: int

    @property
    def message(self) -> str:
        """It tells the server which case this is, since not every contestant can add to a request."""
        return f"Compare the options (case {self.number}/{self.calls_per_reply}/{self.earlier_exchanges})."

    @classmethod
    def named_in(cls, text: str) -> Self | None:
        found = re.search(r"\(case (\d+)/(\d+)/(\d+)\)", text)
        return cls(*map(int, found.groups())) if found else None

    @property
    def chunks(self) -> list[str]:
        return [f"Answer {self.number}:", *(f" {WORDS[index % len(WORDS)]}" for index in range(CHUNKS - 1))]

    @property
    def arguments(self) -> dict[str, Any]:
        return {"city": f"District {self.number}", "date": "2030-03-04", "limit": 3}

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each exchange is a question, a call, its result and an answer."""
        messages: list[dict[str, Any]] = []
        for index in range(self.earlier_exchanges):
            arguments = {**self.arguments, "city": f"Town {self.number}.{index}"}
            function = {"name": "search_hotels", "arguments": json.dumps(arguments)}
            call = {"id": f"c{index:08x}", "type": "function", "function": function}
            messages += [
                {"role": "user", "content": f"Where can I stay in {arguments['city']}?"},
                {"role": "assistant", "content": "", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": offers("hotels", **arguments)},
                {"role": "assistant", "content": f"In {arguments['city']}: {' '.join(WORDS * 4)}"},
            ]
        return messages


def offers(subject: str, city: str, date: str, limit: int) -> str:
    return json.dumps(
        [{"name": f"{subject} {index}", "city": city, "date": date, "price": 400 + index} for index in range(limit)]
    )


def _search_tool(subject: str) -> Callable[..., Awaitable[str]]:
    async def search(city: str, date: str, limit: int = 5) -> str:
        tools_run.append(search.__name__)
        return offers(subject, city, date, limit)

    search.__name__ = search.__qualname__ = f"search_{subject}"
    search.__doc__ = f"Find the {subject} on offer in a city on a date, cheapest first."
    return search


TOOLS = [_search_tool(subject) for subject in SUBJECTS]
CALLED = [function.__name__ for function in TOOLS[:CALLS]]


class Contestant:
    """Made once, with its client, agent and tools. Only `take_turn` is timed."""

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url
        self.deltas: list[str] = []

    async def prepare(self, case: Case) -> None:
        pass

    async def take_turn(self, case: Case) -> None:
        raise NotImplementedError

    async def text_received(self) -> str:
        return "".join(self.deltas)

    def servers_seconds(self) -> float:
        """The CPU used so far by the storage servers that work for it."""
        return 0

    async def close(self) -> None:
        pass
