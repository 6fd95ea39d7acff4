import os
import runpy
import shutil
import sys

import pytest

from apps.core.errors import SetupError
from gogo_site import environment
from gogo_site.embedded import programs
from tests.support.processes import Installation, free_port, refusal


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"GOGO_ENV_FILE": str(tmp_path / ".env")})
    return tmp_path / ".env"


@pytest.mark.parametrize("arguments", [[], ["--help"]])
def test_help_is_short_and_touches_nothing(installation, arguments):
    result = installation.run(*arguments)

    assert (result.returncode, result.stderr) == (0, "")
    assert "  demo " in result.stdout
    assert not installation.home.path.exists()


def test_an_unknown_command_starts_no_server(installation):
    result = installation.run("dmeo")

    assert "help" in refusal(result)
    assert result.stderr.startswith("Unknown command: 'dmeo'. Did you mean demo?")


def test_a_home_that_is_a_file_is_explained(installation):
    installation.home.path.touch()

    assert "GOGO_HOME" in refusal(installation.run("demo"))


def test_an_unreachable_package_index_is_explained(installation, tmp_path):
    shutil.copy(environment.ASSETS / "run", tmp_path)
    (tmp_path / "requirements.txt").write_text("django\n")
    (tmp_path / ".env").write_text(f"PIP_INDEX_URL=http://127.0.0.1:{free_port()}/simple\n")
    only_that_index = dict.fromkeys(["PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"], "") | {"PIP_CONFIG_FILE": os.devnull}
    unset = ["env", "-u", "PIP_INDEX_URL", "PIP_RETRIES=0", f"GOGO_ENV_FILE={tmp_path / '.env'}"]

    result = installation.run("demo", program=[*unset, sys.executable, tmp_path / "run"], **only_that_index)

    assert "set PIP_INDEX_URL" in refusal(result)


def test_an_unreachable_channel_is_named_without_its_password(tmp_path, monkeypatch):
    channel = f"127.0.0.1:{free_port()}/conda-forge"
    monkeypatch.setenv("GOGO_CONDA_CHANNEL", f"http://me:hush@{channel}")
    monkeypatch.setattr(programs, "programs_cache", lambda: tmp_path)

    with pytest.raises(SetupError, match=f"from http://{channel} .* set GOGO_CONDA_CHANNEL"):
        programs.installed_programs()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("reader", ["gogo", "run"])
def test_a_env_file_is_read_as_editors_save_it(env_file, encoding, reader):
    lines = ["PIP_A=甲", "", "  # PIP_B=no", "export PIP_C = c  # why", "PIP_D='d # d' ", 'PIP_E="e"', "PIP_F=f#f"]
    lines += ["PIP_G= # unset", "PIP_H=file"]
    env_file.write_text("\n".join(lines), encoding=encoding, newline="\r\n")
    os.environ["PIP_H"] = "environment"

    if reader == "gogo":
        environment.load_env_file()
    else:
        runpy.run_path(str(environment.ASSETS / "run"))["load_installer_settings"]()

    read = {name.removeprefix("PIP_"): value for name, value in os.environ.items() if name.startswith("PIP_")}
    assert read == {"A": "甲", "C": "c", "D": "d # d", "E": "e", "F": "f#f", "G": "", "H": "environment"}


def test_a_missing_or_malformed_env_file_is_refused_without_quoting_it(env_file):
    with pytest.raises(SetupError, match="does not exist"):
        environment.load_env_file()

    env_file.write_text("GOGO_PORT=8000\nGOGO_LLM_API_KEY: hush\n")
    with pytest.raises(SetupError, match="Line 2") as refused:
        environment.load_env_file()
    assert "hush" not in str(refused.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GOGO_TIME_ZONE", "Mars"),
        ("GOGO_LOG_LEVEL", "loud"),
        ("DATABASE_URL", "postgres://gogo:hush#1@localhost/gogo"),
        ("DATABASE_URL", "postgres://gogo:hush@localhost"),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(SetupError, match=f"^{name} ") as refused:
        environment.check_settings()
    assert "hush" not in str(refused.value)
