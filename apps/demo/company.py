"""Every name and number here is made up."""

from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.hashers import check_password, make_password
from django.db import transaction

from apps.accounts.models import BankAccount, CostCentre, Department, Grade, IdentityDocument, LegalEntity, User
from apps.accounts.numbers import resident_check_digit
from apps.accounts.roles import Role
from apps.core.errors import SetupError
from apps.demo.models import DemoMark
from apps.places.models import City, Province
from apps.places.vocabulary import Cabin, Kind, TrainClass
from apps.policy.models import Standard
from apps.suppliers.models import SupplierChoice


@dataclass(frozen=True)
class Account:
    username: str
    name: str
    description: str
    grade: str
    department: str
    manager: str | None
    roles: list[str] = field(default_factory=list)


ACCOUNTS = [
    Account("employee", "演示员工", "asks for trips in the chat", "P5", "SALES", "manager"),
    Account("colleague", "演示同事", "another employee", "P4", "SALES", "manager"),
    Account("manager", "演示经理", "approves their trips at /admin/", "P7", "SALES", "admin", [Role.APPROVER]),
    Account("policy", "演示政策专员", "edits standards, cities and rules", "P6", "OFFICE", "admin", [Role.POLICY]),
    Account("finance", "演示财务", "sees orders and bookings", "P6", "OFFICE", "admin", [Role.FINANCE]),
    Account("admin", "演示管理员", "can change everything", "P8", "OFFICE", None, [Role.ADMINISTRATOR]),
]
DEPARTMENTS = {"SALES": "销售部", "OFFICE": "行政财务部"}
LARGEST_CITIES = ["北京", "上海", "广州", "深圳"]
# Hotel caps in those cities, in the rest of the mainland and elsewhere; then the highest cabin and train class.
STANDARDS = {
    "P4": (450, 350, 1100, Cabin.ECONOMY, TrainClass.SECOND),
    "P5": (500, 400, 1200, Cabin.ECONOMY, TrainClass.SECOND),
    "P6": (600, 450, 1400, Cabin.ECONOMY, TrainClass.FIRST),
    "P7": (800, 600, 1800, Cabin.PREMIUM_ECONOMY, TrainClass.FIRST),
    "P8": (1100, 850, 2400, Cabin.BUSINESS, TrainClass.BUSINESS),
}


def is_demo_database() -> bool:
    return DemoMark.objects.exists()


@transaction.atomic
def prepare_demo(*, password: str) -> None:
    """Seed an empty database, and give the demo accounts this password."""
    if not is_demo_database():
        if User.objects.exists():
            raise SetupError(
                "This database has real accounts, so the demo will not be added to it: set GOGO_HOME to a new folder, "
                "or DATABASE_URL to an empty database."
            )
        DemoMark.objects.create()
        _seed_standards()
        _seed_people()
        for kind in Kind:
            SupplierChoice.objects.get_or_create(kind=kind, defaults={"supplier": "demo"})
    accounts = User.objects.filter(username__in=[account.username for account in ACCOUNTS])
    # Hashing is slow on purpose, so they share one hash. Setting it again would sign everyone out.
    for stored in set(accounts.values_list("password", flat=True)):
        if not check_password(password, stored):
            accounts.filter(password=stored).update(password=make_password(password))


def _seed_standards() -> None:
    cities, provinces = list(City.objects.filter(name__in=LARGEST_CITIES)), list(Province.objects.all())
    standards = []
    for rank, (code, (largest, mainland, elsewhere, cabin, train_class)) in enumerate(STANDARDS.items(), start=4):
        grade, _ = Grade.objects.get_or_create(code=code, defaults={"rank": rank})
        shared = {"grade": grade, "flight_cabin": cabin, "train_class": train_class}
        standards += [Standard(city=city, hotel_cap=largest, **shared) for city in cities]
        standards += [Standard(province=province, hotel_cap=mainland, **shared) for province in provinces]
        standards.append(Standard(hotel_cap=elsewhere, **shared))
    Standard.objects.bulk_create(standards, ignore_conflicts=True)


def _seed_people() -> None:
    entity, _ = LegalEntity.objects.get_or_create(name="演示科技（上海）有限公司")
    people = {}
    for number, account in enumerate(ACCOUNTS, start=1):
        named: dict[str, Any] = {"code": account.department, "defaults": {"name": DEPARTMENTS[account.department]}}
        people[account.username] = user = User.objects.create(
            username=account.username,
            name=account.name,
            email=f"{account.username}@example.com",
            phone=f"1000000{number:04}",
            roles=account.roles,
            employee_number=f"{number:05}",
            entity=entity,
            department=Department.objects.get_or_create(**named)[0],
            cost_centre=CostCentre.objects.get_or_create(**named)[0],
            grade=Grade.objects.get(code=account.grade),
            home_city=City.objects.filter(name="上海").first(),
        )
        # No district has the code 000000, so these numbers are nobody's.
        digits = f"00000019900101{number:03}"
        user.documents.create(kind=IdentityDocument.Kind.RESIDENT_ID, number=digits + resident_check_digit(digits))
        user.documents.create(kind=IdentityDocument.Kind.PASSPORT, number=f"E0000000{number}")
        BankAccount.objects.create(user=user, bank="演示银行", holder=account.name, number=f"{number:016}")
    for account in ACCOUNTS:
        if account.manager:
            User.objects.filter(username=account.username).update(manager=people[account.manager])
