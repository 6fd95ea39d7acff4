from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings

from apps.llm.endpoints import ModelRole
from apps.runtime.tools import Tool


@dataclass(frozen=True)
class Agent:
    """Only a definition. Everything that changes belongs to a run, so any number of runs can share one."""

    name: str
    # Files under prompts/, joined to make the one system message.
    prompts: tuple[str, ...]
    tools: tuple[Tool[Any], ...] = ()
    role: ModelRole = ModelRole.STRONG
    max_steps: int = 10
    # A budget in tokens. Zero turns thinking off.
    thinking: int = 0

    @property
    def instructions(self) -> str:
        return "\n\n".join(map(prompt, self.prompts))


@cache
def prompt(name: str) -> str:
    return str((settings.GOGO_PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip())
