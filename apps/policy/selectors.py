from django.db.models import F, Q

from apps.accounts.models import Grade
from apps.places.models import City
from apps.policy.models import Standard


def standard_for(grade: Grade | None, city: City) -> Standard | None:
    """The most specific place wins: the city, then its province, then everywhere."""
    if grade is None:
        return None
    covers = Q(city=city) | Q(city=None, province=city.province_id) | Q(city=None, province=None)
    candidates = Standard.objects.filter(covers, grade=grade).select_related("grade", "city", "province")
    return candidates.order_by(F("city_id").asc(nulls_last=True), F("province_id").asc(nulls_last=True)).first()
