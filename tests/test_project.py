import re

from django.core.management import call_command


def test_the_api_schema_is_valid_and_its_page_is_served_from_here(company, client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")

    paths = client.get("/api/v1/schema/?format=json").json()["paths"]
    assert {"/api/v1/token/", "/api/v1/cards/{id}/", "/api/v1/orders/{id}/reject/", "/api/v1/bookings/"} <= set(paths)
    page = client.get("/api/v1/docs/").text
    assert "swagger-ui-bundle.js" in page
    assert not re.search(r'(src|href)="(https?:)?//', page)
