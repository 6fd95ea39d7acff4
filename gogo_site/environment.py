"""Where settings come from, and the folders that they name."""

import io
import os
from pathlib import Path

import environ

from apps.core.errors import SetupError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates, prompts, static files and translations inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


def load_env_file() -> None:
    """Add the first .env found to the environment, whose own values win."""
    named = os.environ.get("GOGO_ENV_FILE")
    for path in [Path(named)] if named else [Path(".env"), ASSETS / ".env"]:
        if path.is_file():
            environ.Env.read_env(io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace")))
            return


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    return text(name).lower() in {"1", "true", "yes", "on"}


def number(name: str, default: int, *, most: int = 10**12) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and 1 <= int(value) <= most):
        raise SetupError(f"{name} is {value!r}: set it to a whole number from 1 to {most}.")
    return int(value)


def home_folder() -> Path:
    return _folder("GOGO_HOME", "XDG_DATA_HOME", "~/.local/share")


def cache_folder() -> Path:
    return _folder("GOGO_CACHE", "XDG_CACHE_HOME", "~/.cache")


def command_name() -> str:
    """How the user starts GoGo, for messages that tell them what to type."""
    return text("GOGO_COMMAND", "gogo")


def _folder(setting: str, xdg_setting: str, xdg_default: str) -> Path:
    return Path(text(setting) or Path(text(xdg_setting, xdg_default), "gogo")).expanduser().resolve()
