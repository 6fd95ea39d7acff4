import pytest
from django.test import Client

from tests.support.claims import FIRST, HOTEL, decide, line_for, past_trip, submitted


@pytest.fixture
def desk(people):
    client = Client()
    client.force_login(people["finance"])
    return client


@pytest.fixture
def finance(sign_in):
    return sign_in("finance")


@pytest.fixture
def claim(employee, manager, upload):
    """Approved: a hotel of ¥848 and allowances of ¥540."""
    order, (invoice,) = past_trip(employee, manager, project="=远航"), upload(employee, HOTEL.pdf())
    employee.patch(f"invoices/{invoice['id']}/", json={"seller_name": "示例<b>宾馆"}).raise_for_status()
    line = line_for(invoice, kind="hotel", date=str(FIRST), nights=2, order=order, description="<img src='x'>住宿")
    claim = submitted(employee, line, allowances=[order])
    decide(manager)
    return employee.get(f"claims/{claim['id']}/").json()
