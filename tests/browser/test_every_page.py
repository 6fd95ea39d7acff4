from axe_playwright_python.sync_playwright import Axe
from django.contrib import admin
from django.urls import reverse

from tests.support.approvals import latest
from tests.support.routes import path_of, routes, whole_trip

# These answer with a file, JSON or a redirect.
NOT_PAGES = ("api/", "admin/", "healthz", "language/")
ENDS_OF_NOT_PAGES = ("/poll/", "/earlier/", "conversations/list/", "/file/", "/original/", "/voucher/", "/pictures/*/")


def admin_pages():
    entries = [(page.opts, entry) for page in admin.site._registry.values() for entry in getattr(page, "menu", ())]
    return ["/admin/", *(reverse(f"admin:{of.app_label}_{of.model_name}_{entry.view}") for of, entry in entries)]


def serious_faults(page, axe):
    found = axe.run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [each for each in found if each["impact"] in {"serious", "critical"}]
    return [(each["id"], node["html"][:200]) for each in serious for node in each["nodes"][:3]]


def test_no_page_has_a_serious_fault_of_accessibility(open_chat, monkeypatch, request):
    # Playwright's loop is on this thread, though nothing runs on it while the database is used.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    employee, manager, people, upload = map(request.getfixturevalue, ("employee", "manager", "people", "upload"))
    records = whole_trip(employee, manager, people, upload)
    pages = [
        route
        for route in routes()
        if not route.shape.startswith(NOT_PAGES) and not route.shape.endswith(ENDS_OF_NOT_PAGES)
    ]
    visits = {
        "employee": [path_of(route, records, people) for route in pages],
        "admin": [*admin_pages(), latest().inbox_url],
    }
    axe, faults = Axe(), {}

    for username, paths in visits.items():
        page = open_chat(username).page
        for path in paths:
            if page.request.get(path).status == 405:
                continue
            assert page.goto(path).ok, path
            for fault in serious_faults(page, axe):
                faults.setdefault(fault, path)

    assert not faults, "\n".join(f"{path}: {fault}" for fault, path in faults.items())
