"""Schemathesis against the API, as several people, with the ids and names of records that exist."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.api import day
from tests.support.routes import whole_trip

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 120))
# The rest can reach only what the employee can.
ROUTES = {"employee": "", "manager": "approvals|orders|delegations", "finance": "claims|invoices"}


def real_values(records):
    """By the name of a field. Schemathesis also breaks each on purpose, and then the others are valid."""
    dates = [day(-3), day(0), day(20), day(22), "0001-01-01", "9999-12-31"]
    named = {
        "origin destination city": ["上海", "北京", "Chengdu", "东京"],
        "date start_date end_date check_in check_out starts_on ends_on": dates,
        "traveller delegate to": ["employee", "colleague", "admin"],
        "action": ["submit", "choose", "confirm", "dismiss"],
        "option leg position version revision based_on": [0, 1, 2],
    }
    ids = {name: [records[f"{name}s"]] for name in ("order", "plan", "invoice", "booking")}
    return ids | {name: values for names, values in named.items() for name in names.split()}


def with_real_values(schema, records):
    values = real_values(records)
    for name, component in schema["components"]["schemas"].items():
        for field in values.keys() & component.get("properties", {}).keys() if name.endswith("Request") else ():
            component["properties"][field]["enum"] = values[field]
    for path, operations in schema["paths"].items():
        for parameter in (each for operation in operations.values() for each in operation.get("parameters", ())):
            if parameter["in"] == "path":
                real = records[path.split("/{")[0].rpartition("/")[2]]
                parameter["schema"] = {"enum": [str(real)], "type": "string"}
    return schema


@pytest.mark.thorough
@pytest.mark.parametrize("username", ROUTES)
def test_no_request_gets_a_500_or_an_answer_unlike_the_schema(username, sign_in, people, upload, settings, tmp_path):
    program = shutil.which("schemathesis") or pytest.skip("No schemathesis was found: pipx install schemathesis.")
    settings.GOGO_MESSAGES_A_MINUTE = 10_000
    records = whole_trip(sign_in("employee"), sign_in("manager"), people, upload)
    records = {name: str(value) if hasattr(value, "hex") else value for name, value in records.items()}
    records["documents"] = people[username].documents.first().pk
    api = sign_in(username)
    (tmp_path / "schema.json").write_text(json.dumps(with_real_values(api.get("schema/?format=json").json(), records)))
    options = ["--url", api.site, "--header", f"Authorization: {api.headers['Authorization']}", "--checks", CHECKS]
    options += ["--include-path-regex", f"^/api/v1/({ROUTES[username]})", "--phases", "fuzzing,stateful"]
    options += ["--max-examples=20", f"--max-time={SECONDS}", "--seed=1", "--no-shrink", "--continue-on-failure"]
    options += ["--suppress-health-check=all", "--request-timeout=60"]

    result = subprocess.run([program, "run", "schema.json", *options], cwd=tmp_path, timeout=SECONDS + 180)

    assert result.returncode == 0
