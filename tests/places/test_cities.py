import pytest

from apps.places.models import City
from apps.places.selectors import city_find

NEW_CITY = {
    "name": "安吉",
    "name_en": "Anji",
    "aliases": "安吉县",
    "country": "CN",
    "time_zone": "Asia/Shanghai",
    "latitude": 30.64,
    "longitude": 119.68,
    "size": 1,
}


@pytest.mark.parametrize("spelling", ["西安", "西安市", "xi'an", "XI’AN", "Ｘｉａｎ"])
def test_a_city_is_found_by_any_spelling(company, spelling):
    assert city_find(spelling).name == "西安"


def test_a_city_that_staff_add_is_understood_at_once(employee, people, client):
    chat = employee.chat()
    client.force_login(people["policy"])

    client.post("/admin/places/city/add/", NEW_CITY)

    assert chat.say("明天去安吉县出差，后天回，验厂").card("order_form")["values"]["destination"] == "安吉"


@pytest.mark.parametrize("changes", [{"aliases": "北京市"}, {"time_zone": "Beijing"}, {"latitude": 120}])
def test_a_wrong_city_is_refused(people, client, changes):
    client.force_login(people["policy"])

    assert client.post("/admin/places/city/add/", NEW_CITY | changes).status_code == 200
    assert not City.objects.filter(name="安吉").exists()
