from datetime import date, time, timedelta
from decimal import Decimal
from random import Random

import pytest

from apps.accounts.models import TravelPreferences
from apps.core.errors import WrongState
from apps.orders.services import order_create
from apps.orders.trip_request import read_trip_request
from apps.places.models import City
from apps.planning.services import plan_create
from apps.policy.models import Standard
from apps.suppliers.models import SupplierChoice
from tests.support.api import PLAN, day, trip


def plan(user, **changes):
    order = order_create(requester=user, trip=read_trip_request(trip(**changes)))
    return list(plan_create(order_id=order.pk, user=user).options.all())


def offers(option):
    return [item.offer for item in option.items.all()]


@pytest.mark.parametrize("username", ["employee", "colleague"])
def test_every_plan_is_feasible_and_within_policy(people, username):
    for city in Random(username).sample(list(City.objects.exclude(name="上海")), 15):
        options = plan(people[username], destination=city.name, end_date=day(14))

        assert min(option.total for option in options) == next(o.total for o in options if "cheapest" in o.picks)
        assert min(o.door_to_door for o in options) == next(o.door_to_door for o in options if "fastest" in o.picks)
        assert "best" in options[0].picks
        for option in options:
            out, stay, back = offers(option)
            assert (out.origin, stay.city, back.destination) == ("上海", city.name, "上海")
            assert out.arrives_at + timedelta(hours=3) < back.departs_at
            assert stay.check_in == out.arrives_at.date() - timedelta(out.arrives_at.hour < 6)
            assert stay.check_out == back.departs_at.date() == date.fromisoformat(day(14))
            assert {item.compliance for item in option.items.all()} == {"within"}
            assert option.total == out.price + stay.price + back.price


def test_a_day_trip_has_no_hotel(people):
    [first, *_] = plan(people["employee"], destination="杭州", end_date=day(10))

    assert [offer.kind for offer in offers(first)] == ["train", "train"]


def test_preferences_sway_the_best_plan(people):
    assert not offers(plan(people["employee"])[0])[1].breakfast
    TravelPreferences.objects.create(
        user=people["employee"], hotel_brands=["商务"], breakfast=True, earliest_departure=time(9)
    )

    out, stay, _back = offers(plan(people["employee"])[0])

    assert stay.breakfast
    assert out.departs_at.hour >= 9


def test_when_nothing_fits_it_says_what_is_in_the_way(people):
    with pytest.raises(WrongState, match="晚一天"):
        plan(people["employee"], destination="悉尼", end_date=day(10))
    Standard.objects.update(hotel_cap=Decimal(50))
    with pytest.raises(WrongState, match="每晚不超过 ¥50"):
        plan(people["employee"])
    SupplierChoice.objects.all().delete()
    with pytest.raises(WrongState, match="供应商"):
        plan(people["employee"])


def test_with_no_standard_nothing_is_called_compliant(people):
    Standard.objects.all().delete()

    assert {item.compliance for item in plan(people["employee"])[0].items.all()} == {"no_rule"}


def test_with_no_trip_the_application_comes_first(employee):
    form = employee.chat().say("帮我规划下周三去深圳的行程").card("order_form")

    assert form["values"]["destination"] == "深圳"


def test_the_trip_that_is_named_is_the_one_planned_and_each_has_its_own_plans(employee, colleague):
    beijing, chengdu = employee.order(), employee.order(destination="成都")
    chat = employee.chat()

    assert chat.say(PLAN).card("plans")["values"]["order"] == chengdu["id"]
    assert chat.say("帮我规划北京的行程").card("plans")["values"]["order"] == beijing["id"]
    assert [each["status"] for each in employee.results("plans/")] == ["proposed", "proposed"]
    assert colleague.chat().say(f"帮我规划行程 {beijing['number']}").cards == []
    assert colleague.get(f"plans/{employee.results('plans/')[0]['id']}/").status_code == 404
