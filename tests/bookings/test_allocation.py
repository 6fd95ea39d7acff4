from importlib import import_module

from django.db.migrations.loader import MigrationLoader

from apps.accounts.models import CostCentre
from apps.bookings.models import MoneyEntry
from tests.support.bookings import Trip, worker_runs


def allocations():
    return list(MoneyEntry.objects.values_list("kind", "cost_centre__code", "project", "department"))


def moved_to_another_cost_centre(people):
    """The hotel is charged before the change, one ticket while it awaits approval, and the other after it."""
    CostCentre.objects.create(code="NEW", name="New")
    trip = Trip(people, project="甲")
    (hotel,) = trip.book("hotel")
    (back,) = trip.confirm(trip.name(leg=2))["bookings"]
    trip.change(cost_centre="NEW", project="乙", approved=False)
    trip.book("outbound")
    trip.approve()
    trip.desk_does("ticket", reference="781-1", amount=back["amount"])
    trip.cancel(hotel)
    worker_runs()


def test_money_stays_where_it_was_charged(people):
    moved_to_another_cost_centre(people)

    old, department = people["employee"].cost_centre.code, people["employee"].department_id
    assert allocations() == [
        ("charge", old, "甲", department),
        ("charge", old, "甲", department),
        ("charge", "NEW", "乙", department),
        ("refund", old, "甲", department),
    ]


def test_the_migration_finds_what_held_when_each_row_was_written(people):
    moved_to_another_cost_centre(people)
    written = allocations()
    MoneyEntry.objects.update(cost_centre=None, project="", department=None)

    name = "0003_fill_money_allocation"
    state = MigrationLoader(None).project_state(("bookings", name))
    import_module(f"apps.bookings.migrations.{name}").fill_allocation(state.apps, None)

    assert allocations() == written
