from datetime import date, timedelta
from random import Random

from apps.places.models import City
from apps.places.vocabulary import Kind
from apps.suppliers.registry import SUPPLIERS

DEMO = SUPPLIERS["demo"]
DAY = date(2030, 3, 10)


def tickets(origin, destination, kind):
    return DEMO.search_tickets(kind, City.objects.get(name=origin), City.objects.get(name=destination), DAY)


def test_any_two_cities_are_joined_repeatably_and_marked_as_demo(company):
    cities, dice = list(City.objects.all()), Random(1)
    for _ in range(100):
        origin, destination = dice.sample(cities, 2)
        found = [
            each for kind in (Kind.FLIGHT, Kind.TRAIN) for each in DEMO.search_tickets(kind, origin, destination, DAY)
        ]
        stays = DEMO.search_stays(destination, DAY, DAY + timedelta(2))

        assert found
        assert len({offer.id for offer in [*found, *stays]}) == len(found) + len(stays)
        assert all(offer.is_demo and offer.price > 0 for offer in [*found, *stays])
        for ticket in found:
            assert ticket.departs_at.date() == DAY
            assert 0 < origin.kilometres_to(destination) / (ticket.duration / timedelta(hours=1)) < 900
        assert [DEMO.quote(offer) for offer in (found[-1], stays[-1])] == [found[-1], stays[-1]]


def test_the_figures_are_plausible(company):
    train = next(each for each in tickets("上海", "北京", Kind.TRAIN) if each.travel_class == "second_class")
    flight = tickets("上海", "北京", Kind.FLIGHT)[0]

    assert timedelta(hours=4) < train.duration < timedelta(hours=6.5)
    assert 500 < train.price < 700
    assert timedelta(hours=1.8) < flight.duration < timedelta(hours=2.7)
    assert tickets("上海", "苏州", Kind.FLIGHT) == tickets("上海", "东京", Kind.TRAIN) == []
    assert len(tickets("上海", "北京", Kind.FLIGHT)) > len(tickets("上海", "黑河", Kind.FLIGHT))
    assert tickets("上海", "东京", Kind.FLIGHT)[0].arrives_at.utcoffset() == timedelta(hours=9)
