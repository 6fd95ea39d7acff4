"""Reading an installation as its people do, before an upgrade and after it."""

import re
from collections import Counter, deque
from hashlib import sha256

import httpx2

from tests.support.api import PASSWORD

# Each page is read by the first of them who is led to it.
READERS = ["employee", "colleague", "sales-a", "sales-b", "manager", "finance", "desk", "admin"]
LINK = re.compile(r'(?:href|src)="(/[^"#?]*)"')
# Opening these changes something, or they show no stored record.
SKIPPED = re.compile(r"/static/|/notices/\d|/logout/|/export\.|/api/|/(add|delete|history|import|jsi18n)/")
# Every one of these is read. Of pages of any other shape, a few are.
RECORDS = re.compile(r"/(trips|claims|conversations)/[^/]+/|/admin/expenses/(claim|paymentbatch|advance)/\d+/change/")
MAX_OF_A_SHAPE = 3
LISTS = ["orders", "approvals", "delegations", "plans", "bookings", "invoices", "claims"]
FACTS = {
    "number", "status", "origin", "destination", "start_date", "end_date", "purpose", "amount", "total", "claimed",
    "sanctioned", "offset", "payable", "paid_on", "payee", "file_name",
}  # fmt: skip


class Browser(httpx2.Client):
    def __init__(self, site, username):
        super().__init__(base_url=site, timeout=60, trust_env=False, verify=False)
        self.get("/login/").raise_for_status()
        assert self.send_form("/login/", username=username, password=PASSWORD).status_code == 302

    def send_form(self, path, files=None, **fields):
        return self.post(path, data={**fields, "csrfmiddlewaretoken": self.cookies["csrftoken"]}, files=files)


def crawl(browser, start, seen):
    """The response of each page that can be reached from these, and is not among those `seen`."""
    waiting, shapes = deque(start), Counter(map(shape_of, seen))
    while waiting:
        path = waiting.popleft()
        is_wanted = path in start or RECORDS.fullmatch(path) or shapes[shape_of(path)] < MAX_OF_A_SHAPE
        if path in seen or SKIPPED.search(path) or not is_wanted:
            continue
        seen.add(path)
        shapes[shape_of(path)] += 1
        yield path, (response := browser.get(path))
        if response.headers.get("Content-Type", "").startswith("text/html"):
            waiting += LINK.findall(response.text)


def shape_of(path):
    return re.sub(r"/[0-9a-f-]*[0-9][0-9a-f-]*(?=/)", "/*", path)


def facts(api):
    """What the API says of each record, without the wording, which may change."""
    return {
        f"{name}/{row['id']}/": {key: row[key] for key in sorted(FACTS & set(row))}
        for name in LISTS
        for row in api.results(f"{name}/")
    }


def personal_numbers(api):
    profile = api.post("profile/reveal/").raise_for_status().json()
    account = profile["bank_account"] or {}
    return [profile["phone"], account.get("number"), *sorted(each["number"] for each in profile["documents"])]


def original_digests(api):
    stored = [row["id"] for row in api.results("invoices/") if row["file"]]
    return {str(key): sha256(api.get(f"invoices/{key}/original/").content).hexdigest() for key in stored}
