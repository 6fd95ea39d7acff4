#!/usr/bin/env bash
# Rewrite the pinned sets from pyproject.toml. Needs uv. Pass --upgrade to move to newer versions.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--quiet --universal --python-version 3.11 --no-header --no-annotate "$@")
uv pip compile "${options[@]}" pyproject.toml --output-file requirements.txt
uv pip compile "${options[@]}" pyproject.toml --extra dev --constraint requirements.txt --output-file requirements-dev.txt
# The development set holds only what it adds.
added=$(grep -vxFf requirements.txt requirements-dev.txt)
echo "$added" > requirements-dev.txt
