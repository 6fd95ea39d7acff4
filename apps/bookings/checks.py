"""What is checked of an item when it is shown, and again when it is confirmed. Each refusal says how to go on."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.bookings.coverage import covers, why_gone
from apps.bookings.models import Booking, CheckoutItem
from apps.bookings.overlaps import overlapping_bookings
from apps.bookings.selectors import CHANGEABLE, cancellation_fee, holders
from apps.core.errors import WrongState
from apps.core.text import shortened
from apps.orders.models import Leg, Order, Traveller
from apps.orders.selectors import item_approved, leg_in_force, manages, travellers_served
from apps.planning.verdicts import offer_verdict
from apps.policy.models import Consequence
from apps.suppliers.desk import TravelDesk
from apps.suppliers.models import SupplierChoice
from apps.suppliers.offers import Offer, Stay


@dataclass(frozen=True)
class Wanted:
    traveller: User
    # Of any revision of the order.
    leg: Leg
    offer: Offer
    allowed_price: Decimal | None = None
    replaces: Booking | None = None
    note: str = ""

    @classmethod
    def of(cls, item: CheckoutItem) -> "Wanted":
        replaces = item.replaces if item.replaces and item.replaces.is_live else None
        return cls(item.traveller, item.leg, item.offer, item.allowed_price, replaces, item.note)


def assess(order: Order, user: User, wanted: Wanted, *, together: Collection[Wanted] = ()) -> CheckoutItem:
    """The terms on which it can be bought now, unsaved. `together` is all that the same checkout buys."""
    offer = wanted.offer
    traveller, leg = require_covered(order, user, wanted)
    if has_begun(offer):
        raise WrongState(_("It is too late to book %(item)s. Choose another.") % {"item": offer.title})
    require_free(order, user, wanted, leg, together=together)
    verdict = offer_verdict(traveller, leg, offer, allowed_price=wanted.allowed_price)
    if verdict.consequence == Consequence.FORBIDDEN:
        raise WrongState(
            _("%(item)s is over the standard (%(limit)s), and policy forbids it. Plan again, or choose another.")
            % {"item": offer.title, "limit": verdict.limit}
        )
    is_approved = item_approved(order, traveller=wanted.traveller, item_key=approval_key(offer), amount=offer.price)
    choice = _choice(offer)
    return CheckoutItem(
        traveller=wanted.traveller,
        leg=leg,
        kind=offer.kind,
        offer_data=offer.as_json(),
        amount=offer.price,
        compliance=verdict.compliance,
        limit=shortened(verdict.limit, 300),
        excess=verdict.excess or None,
        own_share=min(verdict.traveller_pays, offer.price),
        needs_reason=verdict.consequence == Consequence.REASON,
        needs_approval=verdict.consequence == Consequence.APPROVAL and not is_approved,
        allowed_price=wanted.allowed_price,
        supplier=TravelDesk.code if choice.desk_buys else choice.supplier,
        paid_by=choice.paid_by,
        replaces=wanted.replaces,
        change_fee=cancellation_fee(wanted.replaces) if wanted.replaces else None,
        note=wanted.note,
    )


def require_covered(order: Order, user: User, wanted: Wanted) -> tuple[Traveller, Leg]:
    """The traveller and the leg, as the order has them now."""
    traveller = next((each for each in travellers_served(order, user) if each.user_id == wanted.traveller.pk), None)
    if traveller is None:
        raise WrongState(
            _("You cannot book for %(name)s on this trip. Add them to the order, or let them book for themselves.")
            % {"name": wanted.traveller}
        )
    require_employed(traveller.user, wanted.offer)
    leg = leg_in_force(order, wanted.leg)
    if leg is None or not covers(leg, wanted.offer):
        raise WrongState(
            _("Order %(number)s does not cover the place or dates of %(item)s. Plan again, or change the order.")
            % {"number": order.number, "item": wanted.offer.title}
        )
    return traveller, leg


def require_employed(traveller: User, offer: Offer) -> None:
    if gone := why_gone(traveller, offer):
        raise WrongState(gone)


def travellers_lock(user_ids: Collection[int]) -> None:
    """After the order's. One journey can be on two orders, and no constraint spans them."""
    list(User.objects.filter(id__in=user_ids).select_for_update(no_key=True).order_by("id").values("id"))


def require_free(order: Order, user: User, wanted: Wanted, leg: Leg, *, together: Collection[Wanted] = ()) -> None:
    """Refuse a night or a journey that the traveller holds already, unless this checkout replaces it."""
    replaced = [each.replaces for each in (wanted, *together)]
    same_leg = holders(wanted.traveller, leg.key, wanted.offer.kind)
    for held in (*same_leg, *overlapping_bookings(order, wanted.traveller, leg, wanted.offer)):
        # GoGo cannot cancel what was bought elsewhere, so once that is replaced it holds nothing up.
        is_given_up = held.is_replaced and not held.supplier
        if not (is_given_up or (held in replaced and held.status in CHANGEABLE)):
            raise WrongState(_in_the_way(held, user))


def _in_the_way(held: Booking, user: User) -> str:
    facts = {"item": held.summary, "status": held.get_status_display(), "number": held.order.number}
    if user.pk not in (held.traveller_id, held.booked_by_id) and not manages(user, held.order):
        sentence = _("%(name)s already has a booking for that night or journey, on trip %(number)s. Ask them about it.")
        return sentence % (facts | {"name": held.traveller})
    if held.status == Booking.Status.UNKNOWN:
        return _("%(item)s may already have been bought. Wait until the travel desk knows.") % facts
    if held.status == Booking.Status.CANCELLING:
        return _("%(item)s of trip %(number)s is still being cancelled. Book once you are told that it is.") % facts
    sentence = _(
        "Trip %(number)s already has %(item)s for that night or journey (%(status)s). Change or cancel that one first."
    )
    return sentence % facts


def require_approved(order: Order) -> None:
    facts = {"number": order.number, "status": order.get_status_display()}
    if order.status == Order.Status.SUBMITTED:
        raise WrongState(_("Order %(number)s still awaits approval. Confirm again once it is approved.") % facts)
    if order.status == Order.Status.DRAFT:
        raise WrongState(_("Order %(number)s is still a draft. Submit it, and book once it is approved.") % facts)
    if order.status != Order.Status.APPROVED:
        raise WrongState(_("Order %(number)s cannot be booked (%(status)s). Apply for the trip again.") % facts)


def has_begun(offer: Offer) -> bool:
    if isinstance(offer, Stay):
        # Last night can still be booked by someone who arrives after midnight.
        return offer.check_in < timezone.localdate() - timedelta(1)
    return offer.departs_at <= timezone.now()


def approval_key(offer: Offer) -> str:
    return f"{offer.supplier}:{offer.id}"[:200]


def _choice(offer: Offer) -> SupplierChoice:
    choices = SupplierChoice.objects.filter(kind=offer.kind)
    choice = choices.filter(supplier=offer.supplier).first()
    if choice is None and offer.supplier == TravelDesk.code:
        choice = choices.filter(desk_buys=True).first()
        if choice is None:
            raise WrongState(_("The travel desk does not book this. An administrator can switch that on."))
    if choice is None:
        raise WrongState(_("The company no longer uses the supplier of %(item)s. Plan again.") % {"item": offer.title})
    return choice
