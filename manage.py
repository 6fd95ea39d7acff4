#!/usr/bin/env python3
"""Django's command line. Unlike ./run it installs no Python package and migrates nothing unasked."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

VENV = Path(__file__).resolve().parent / ".venv"

if __name__ == "__main__":
    if find_spec("django") and find_spec("rattler"):
        from gogo_site.cli import manage

        manage()
    elif (VENV / "bin/python").exists() and Path(sys.prefix) != VENV:
        os.execv(VENV / "bin/python", [str(VENV / "bin/python"), *sys.argv])
    else:
        sys.exit("GoGo's packages are not installed: run ./run help once, or pip install -r requirements.txt.")
