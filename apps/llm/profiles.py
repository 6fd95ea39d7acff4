"""How providers differ, as data. docs/models.md gives the reason for each entry."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Profile:
    name: str
    # Fields added to a request. Defaults differ, so on and off are both stated.
    thinking_on: dict[str, Any] = field(default_factory=dict)
    thinking_off: dict[str, Any] = field(default_factory=dict)
    budget_field: str = ""
    thinks_with_tools: bool = True
    # Where earlier reasoning is sent back, if it is, and whether every assistant message must have the field.
    reasoning_field: str = ""
    reasoning_required: bool = False
    json_mode: bool = True
    stream_usage: bool = True
    # 429 `insufficient_quota` is a passing throttle at one provider and an empty account at another.
    quota_is_throttle: bool = False
    extra_body: dict[str, Any] = field(default_factory=dict)

    def thinking_fields(self, budget: int, *, has_tools: bool) -> dict[str, Any]:
        if not budget or (has_tools and not self.thinks_with_tools):
            return self.thinking_off
        return self.thinking_on | ({self.budget_field: budget} if self.budget_field else {})


PROFILES = {
    profile.name: profile
    for profile in [
        Profile("generic"),
        Profile(
            "dashscope",
            thinking_on={"enable_thinking": True},
            thinking_off={"enable_thinking": False},
            budget_field="thinking_budget",
            reasoning_field="reasoning_content",
            quota_is_throttle=True,
        ),
        Profile(
            "deepseek",
            thinking_on={"thinking": {"type": "enabled"}, "reasoning_effort": "low"},
            thinking_off={"thinking": {"type": "disabled"}},
            reasoning_field="reasoning_content",
            reasoning_required=True,
        ),
        Profile("openai"),
        Profile(
            "openai-reasoning",
            thinking_on={"reasoning_effort": "low"},
            thinking_off={"reasoning_effort": "none"},
            thinks_with_tools=False,
        ),
        Profile(
            "ollama",
            thinking_on={"reasoning_effort": "low"},
            thinking_off={"reasoning_effort": "none"},
            reasoning_field="reasoning",
        ),
        Profile(
            "vllm",
            # Qwen's templates read the first key, and DeepSeek's the second.
            thinking_on={"chat_template_kwargs": {"enable_thinking": True, "thinking": True}},
            thinking_off={"chat_template_kwargs": {"enable_thinking": False, "thinking": False}},
            budget_field="thinking_token_budget",
            reasoning_field="reasoning",
        ),
        Profile(
            "llama.cpp",
            thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
            thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
            budget_field="reasoning_budget_tokens",
            reasoning_field="reasoning_content",
        ),
    ]
}

# Patterns for "host:port model". vLLM and llama.cpp cannot be told from their address.
_SIGNS = {
    "dashscope": r"^\S*(dashscope|\.maas\.)\S*aliyuncs\.com:",
    "deepseek": r"^api\.deepseek\.com:",
    "openai-reasoning": r"^api\.openai\.com:\S+ gpt-(5\.[1-9]|[6-9])",
    "openai": r"^api\.openai\.com:",
    "ollama": r":11434 ",
}


def guess_profile(base_url: str, model: str) -> Profile:
    address = urlsplit(base_url)
    described = f"{address.hostname}:{address.netloc.rpartition(':')[2]} {model}"
    return PROFILES[next((name for name, sign in _SIGNS.items() if re.search(sign, described)), "generic")]
