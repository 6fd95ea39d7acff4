import pytest

EMPTY_FORM = {"content": b"--x--\r\n", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "says"),
    [
        ("GET", "plans/?a=%00", {}, 400, "NUL"),
        ("GET", "plans/", {"headers": {"Host": "elsewhere.example"}}, 400, "GOGO_PUBLIC_URL"),
        ("GET", "plans/?" + "a=1&" * 1001, {}, 400, "无法读取"),
        ("POST", "orders/", {"json": {"purpose": "长" * 300_000}}, 400, "过大"),
        ("POST", "orders/%0A/cancel/", {}, 404, "未找到"),
        ("GET", "nothing", {}, 404, "未找到"),
        ("POST", "invoices/", EMPTY_FORM, 400, "file"),
    ],
    ids=["nul", "host", "fields", "size", "line break", "no route", "empty form"],
)
def test_the_api_refuses_in_json_and_names_the_cause(employee, method, path, options, status, says):
    response = employee.request(method, path, **options)

    assert response.status_code == status
    assert says in str(response.json())
