import re

from django.core.management import call_command

from scripts.update_translations import read_catalogue, source_messages


def test_every_string_has_its_chinese_with_the_same_placeholders():
    catalogue = read_catalogue()
    messages = list(source_messages())
    assert len(messages) > 400

    for path, message in messages:
        english = message if isinstance(message, str) else message[0]
        chinese = catalogue[english].string if english in catalogue else ""
        chinese = chinese if isinstance(chinese, str) else chinese[0]
        assert chinese, f"{path}: {english}"
        assert set(re.findall(r"%\(\w+\)\w", chinese)) == set(re.findall(r"%\(\w+\)\w", english)), english


def test_the_api_schema_is_valid_and_its_page_is_served_from_here(company, client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")

    paths = client.get("/api/v1/schema/?format=json").json()["paths"]
    assert {"/api/v1/token/", "/api/v1/cards/{id}/", "/api/v1/orders/{id}/reject/", "/api/v1/bookings/"} <= set(paths)
    page = client.get("/api/v1/docs/").text
    assert "swagger-ui-bundle.js" in page
    assert not re.search(r'(src|href)="(https?:)?//', page)
