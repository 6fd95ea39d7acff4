from apps.accounts.models import User
from apps.bookings.coverage import is_outdated
from apps.bookings.models import Booking, CheckoutItem
from apps.bookings.resuming import ApprovalState, approval_state, checkout_set_aside, items_left
from apps.bookings.selectors import active_travellers, live_bookings
from apps.orders.models import Order
from apps.places.vocabulary import Kind
from apps.planning.engine.problem import room_slot, ticket_slot
from apps.planning.identity import candidate_id


def booked_candidates(order: Order, user: User, *, keep_approved: bool = True) -> dict[int, str]:
    """By slot, what a new plan should keep: what is booked, and what an approver has allowed over the standard.

    With everything booked, asking for a plan can only mean another one.
    """
    bookings = live_bookings(user, order).filter(traveller__in=active_travellers(order, user))
    booked = _by_slot(order, list(bookings))
    if len(booked) >= len(order.revision.legs.all()) + len(order.revision.stays):
        booked = {}
    checkout = checkout_set_aside(user, order) if keep_approved else None
    if checkout and approval_state(checkout) == ApprovalState.APPROVED:
        booked |= _by_slot(order, [item for item in items_left(checkout) if item.needs_approval])
    return booked


def _by_slot(order: Order, items: list[Booking] | list[CheckoutItem]) -> dict[int, str]:
    legs = {leg.key: number for number, leg in enumerate(order.revision.legs.all())}
    return {
        (room_slot if item.kind == Kind.HOTEL else ticket_slot)(legs[item.leg.key]): candidate_id(item.offer)
        for item in items
        if not is_outdated(item, order)
    }
