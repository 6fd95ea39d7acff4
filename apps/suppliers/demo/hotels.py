from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from random import Random

from django.utils.translation import gettext_lazy as _

from apps.places.models import City
from apps.suppliers.offers import Stay

# What each charges a night in a small Chinese city, in yuan.
BRANDS = [
    (_("Demo Inn"), 150),
    (_("Demo Express"), 190),
    (_("Demo Business Hotel"), 240),
    (_("Demo Garden Hotel"), 310),
    (_("Demo Grand Hotel"), 520),
]
DISTRICTS = [(_("city centre"), 0.8, 1.1), (_("business park"), 4.5, 0.95), (_("airport road"), 16.0, 0.85)]
CITY_FACTORS = {1: 1.0, 2: 1.15, 3: 1.4, 4: 1.8}
ABROAD_FACTOR = 2.2


def stays(city: City, check_in: date, check_out: date) -> Iterator[Stay]:
    level = CITY_FACTORS[city.size] * (1 if city.country == "CN" else ABROAD_FACTOR)
    for brand_number, (brand, rate) in enumerate(BRANDS):
        for district_number, (district, km, factor) in enumerate(DISTRICTS[: max(2, city.size)]):
            hotel = f"H{brand_number}{district_number}"
            dice = Random(f"{city.name}|{hotel}")
            nightly = round(rate * level * factor * Random(f"{city.name}|{hotel}|{check_in}").uniform(0.92, 1.08))
            yield Stay(
                supplier="demo",
                is_demo=True,
                id=f"{hotel}-{check_in:%Y%m%d}-{check_out:%Y%m%d}",
                price=Decimal(nightly * (check_out - check_in).days),
                refund_terms=str(_("Free cancellation until the day before")),
                city=city.name,
                name=_("%(brand)s (%(city)s, %(district)s)") % {"brand": brand, "city": city, "district": district},
                room=str(_("Double room")),
                check_in=check_in,
                check_out=check_out,
                breakfast=brand_number >= 2,
                rating=round(3.9 + 0.2 * brand_number + dice.uniform(0, 0.2), 1),
                km_from_centre=round(km * dice.uniform(0.7, 1.3), 1),
            )
