"""A trip's page and its timeline, from the `trip_page` module of each part."""

from apps.accounts.models import User
from apps.orders.models import Order
from apps.trips.bookings import trip_page as bookings
from apps.trips.claims import trip_page as claims
from apps.trips.orders import trip_page as orders
from apps.trips.plans import trip_page as plans
from apps.trips.timeline import Entry, Section


def trip_sections(order: Order, user: User) -> list[Section]:
    sections = [section for make in (plans.section, bookings.section, claims.section) if (section := make(order, user))]
    return sorted(sections, key=lambda section: not section.comes_first)


def trip_timeline(order: Order, user: User) -> list[Entry]:
    """Oldest first."""
    parts = (orders.entries, plans.entries, bookings.entries, claims.entries)
    return sorted((entry for entries in parts for entry in entries(order, user)), key=lambda entry: entry.at)
