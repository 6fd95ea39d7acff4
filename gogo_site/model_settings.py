"""Read the GOGO_LLM_* settings."""

import json
from dataclasses import fields, replace
from urllib.parse import urlsplit

from apps.core.errors import SetupError
from apps.llm.endpoints import Endpoint, ModelRole
from apps.llm.profiles import PROFILES, Profile, guess_profile
from gogo_site.environment import text


def endpoints() -> dict[ModelRole, Endpoint]:
    base_url, model = url("GOGO_LLM_BASE_URL"), text("GOGO_LLM_MODEL")
    if not base_url and not model:
        return {}
    if not (base_url and model):
        raise SetupError("A model needs GOGO_LLM_BASE_URL and GOGO_LLM_MODEL: set both, or neither for guided mode.")
    stable_url = url("GOGO_LLM_STABLE_BASE_URL") or base_url
    # The strong model's key and quirks belong to its server, and are never sent to another.
    inherited = ["GOGO_LLM"] if stable_url == base_url else []
    return {
        ModelRole.STRONG: _endpoint(base_url, model, ["GOGO_LLM"]),
        ModelRole.STABLE: _endpoint(stable_url, text("GOGO_LLM_STABLE_MODEL", model), ["GOGO_LLM_STABLE", *inherited]),
    }


def url(name: str) -> str:
    value = text(name).rstrip("/")
    if value and not (value.startswith(("http://", "https://")) and urlsplit(value).hostname):
        raise SetupError(f"{name} is not an address: it must begin with http:// or https://.")
    return value


def _endpoint(base_url: str, model: str, prefixes: list[str]) -> Endpoint:
    def first_set(suffix: str) -> tuple[str, str]:
        names = [f"{prefix}_{suffix}" for prefix in prefixes]
        return next(((name, text(name)) for name in names if text(name)), (names[0], ""))

    setting, provider = first_set("PROVIDER")
    if provider and provider not in PROFILES:
        raise SetupError(f"{setting} is {provider!r}: set it to one of {', '.join(PROFILES)}.")
    profile = PROFILES[provider] if provider else guess_profile(base_url, model)
    setting, changes = first_set("PROFILE")
    try:
        profile = replace(profile, **json.loads(changes or "{}"))
    except (TypeError, ValueError) as error:
        known = ", ".join(field.name for field in fields(Profile))
        raise SetupError(f"{setting} must be a JSON object whose keys are among: {known}.") from error
    return Endpoint(base_url=base_url, api_key=first_set("API_KEY")[1], model=model, profile=profile)
