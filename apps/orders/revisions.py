"""Writing a revision. Its callers hold the order's lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID, uuid4

from django.db.models import prefetch_related_objects

from apps.accounts.models import User
from apps.core.text import shortened
from apps.orders.estimates import estimate_set
from apps.orders.models import Leg, NamedItem, Order, OrderRevision, Traveller
from apps.orders.selectors import revision_details
from apps.orders.trip import Hop, TripRequest


@dataclass(frozen=True)
class ItemRequest:
    """A ticket or a stay that needs an approver's leave."""

    traveller: User
    leg: Leg
    kind: str
    # What the offer is known by when it is booked.
    key: str
    title: str
    amount: Decimal
    limit: str = ""
    excess: Decimal | None = None


def revision_write(
    order: Order, trip: TripRequest, *, reason: str = "", items: Sequence[ItemRequest] = ()
) -> OrderRevision:
    """The order's next revision. It keeps what it can of the last: legs' keys, travellers' grades, named items."""
    last = order.latest_revision if order.revision_in_force_id else None
    revision = OrderRevision.objects.create(
        order=order,
        number=order.revisions.count() + 1,
        based_on=order.revision_in_force,
        change_reason=reason,
        purpose=trip.purpose,
        start_date=trip.start_date,
        end_date=trip.end_date,
        journey=trip.journey,
        cost_centre=trip.cost_centre,
        project=trip.project,
        expected_cost=trip.expected_cost,
        retroactive_reason=trip.retroactive_reason,
    )
    keys = _leg_keys(trip.hops, order.revision_in_force)
    Leg.objects.bulk_create(
        Leg(revision=revision, position=position, key=key, **hop._asdict())
        for position, (hop, key) in enumerate(zip(trip.hops, keys, strict=True), start=1)
    )
    _write_travellers(revision, trip.people, order.revision_in_force if order.status == Order.Status.APPROVED else None)
    prefetch_related_objects([revision], *revision_details())
    _write_items(revision, [*(_items_still_wanted(last, revision) if last else ()), *items])
    estimate_set(revision)
    return revision


def revision_set_status(revision: OrderRevision, status: OrderRevision.Status) -> None:
    revision.status = status
    revision.save(update_fields=["status", "submitted_at"])


def _leg_keys(hops: list[Hop], earlier: OrderRevision | None) -> list[UUID]:
    """Where two cities are travelled between twice, a leg whose date has not moved has the first claim."""
    spare = list(earlier.legs.all()) if earlier else []
    keys: dict[int, UUID] = {}
    for same_day_only in (True, False):
        for index, hop in enumerate(hops):
            alike = [leg for leg in spare if (leg.origin, leg.destination) == (hop.origin, hop.destination)]
            match = next((leg for leg in alike if leg.date == hop.date or not same_day_only), None)
            if match and index not in keys:
                keys[index] = match.key
                spare.remove(match)
    return [keys.get(index) or uuid4() for index in range(len(hops))]


def _write_travellers(revision: OrderRevision, people: list[User], approved: OrderRevision | None) -> None:
    """A promotion since the approval does not raise the standard of that trip."""
    as_approved = {traveller.user_id: traveller for traveller in approved.travellers.all()} if approved else {}
    for person in people:
        then = as_approved.get(person.pk, person)
        Traveller.objects.create(
            revision=revision,
            user=person,
            entity_id=then.entity_id,
            department_id=then.department_id,
            grade_id=then.grade_id,
        )


def _items_still_wanted(last: OrderRevision, revision: OrderRevision) -> list[ItemRequest]:
    """Leave for an item was given for one traveller and one date, and for a hotel for so many nights."""
    legs = {(leg.key, leg.date) for leg in revision.legs.all()}
    ends_before, ends_now = ({stay.leg.key: stay.check_out for stay in each.stays} for each in (last, revision))
    return [
        ItemRequest(item.traveller, item.leg, item.kind, item.key, item.title, item.amount, item.limit, item.excess)
        for item in last.named_items.select_related("leg", "traveller")
        if (item.leg.key, item.leg.date) in legs
        and item.traveller in revision.people
        and (item.kind != "hotel" or ends_before.get(item.leg.key) == ends_now.get(item.leg.key))
    ]


def _write_items(revision: OrderRevision, items: list[ItemRequest]) -> None:
    legs = {leg.key: leg for leg in revision.legs.all()}
    # Asked for again at another price, an item replaces itself.
    latest = {(item.traveller, item.key): item for item in items}
    NamedItem.objects.bulk_create(
        NamedItem(
            revision=revision,
            traveller=item.traveller,
            leg=legs[item.leg.key],
            kind=item.kind,
            key=item.key,
            title=shortened(item.title, 300),
            amount=item.amount,
            limit=shortened(item.limit, 300),
            excess=item.excess,
        )
        for item in latest.values()
    )
