"""Filing, changing and cancelling trips, and deciding requests of every kind."""

from dataclasses import replace
from datetime import timedelta

from apps.accounts.models import CostCentre
from apps.approvals.models import Approval, Assignment
from apps.approvals.screen import screen_for
from apps.approvals.services import approval_decide, approval_hand_over
from apps.expenses.models import ClaimLine
from apps.orders import services
from apps.orders.changes import order_change
from apps.orders.models import Order, OrderRevision, Traveller
from apps.orders.trip import TripRequest
from apps.places.selectors import city_get
from tests.simulation.engine import observer, step
from tests.simulation.money import paid_subjects
from tests.simulation.world import APPROVERS, TRAVELLERS, Decision

CITIES = ["北京", "南京", "杭州", "武汉"]
TRAVELLED = ("approved", "completed")
LATE = "客户临时约见"


def own_trip(world, *statuses, prefer=None):
    """An order, and the person who filed it."""
    orders = Order.objects.filter(status__in=statuses, requester__username__in=world.present())
    order = world.pick(orders, prefer=prefer)
    world.touch("order", order.pk)
    world.note(order.number, "by", world.names[order.requester_id])
    return order, order.requester


def has_paid_allowance(world):
    orders = {subject[1] for subject in paid_subjects(world) if isinstance(subject, tuple)}
    return lambda order: order.pk in orders


def describe(trip):
    companions = "".join(f" with {each.username}" for each in trip.companions)
    return f"{trip.destination.name} {trip.start_date} to {trip.end_date}{companions}"


@step(5, reaches=["a trip with a companion"])
def file_trip(world):
    user = world.someone(TRAVELLERS if world.has_paid else ["employee", "colleague"])
    start = world.today + timedelta(world.pick([-15, -11, -7, -3, 1, 1, 2, 3] if world.has_paid else [-7, -3]))
    start = max(start, world.today + timedelta(2)) if world.is_seeking else start
    others = [name for name in world.present() if name != user.username]
    has_company = others and world.has_paid and (world.is_seeking or world.chance(0.4))
    trip = TripRequest(
        city_get("上海"),
        city_get(world.pick(CITIES)),
        start,
        start + timedelta(world.random.randint(1, 2)),
        f"拜访客户{next(world.serials)}",
        companions=(world.someone(others),) if has_company else (),
        retroactive_reason=LATE,
    )
    world.note(user.username, describe(trip))
    order, _is_new = services.order_file(requester=user, trip=trip, submit=True, accept_conflicts=world.chance(0.6))
    world.note(order.number)
    world.reach("a trip with a companion", trip.companions and start > world.today)


def change(world, order, user, **changes):
    trip = replace(TripRequest.of(order.latest_revision), retroactive_reason=LATE, **changes)
    world.note("to", describe(trip), trip.cost_centre.code)
    order_change(order_id=order.pk, user=user, trip=trip, reason="计划有变", accept_conflicts=True)


@step(2, reaches=["a trip moved after payment"])
def move_trip(world):
    order, user = own_trip(world, *Order.CHANGEABLE, prefer=(is_paid := has_paid_allowance(world)))
    start = order.latest_revision.start_date + timedelta(world.pick([-7, -4, -1, 0, 1, 3]))
    change(world, order, user, start_date=start, end_date=start + timedelta(world.random.randint(1, 2)))
    world.reach("a trip moved after payment", is_paid(order))


@step(1.5)
def change_trip(world):
    order, user = own_trip(world, *Order.CHANGEABLE, prefer=lambda order: order.bookings.exists())
    if world.chance(0.5):
        change(world, order, user, destination=city_get(world.pick(CITIES)))
    else:
        change(world, order, user, cost_centre=world.pick(CostCentre.objects.exclude(id=order.revision.cost_centre_id)))


@step(1.5, reaches=["a booked companion taken off"])
def change_companions(world):
    def has_booked_companion(order):
        return order.bookings.filter(status="confirmed", traveller__in=order.revision.companions).exists()

    order, user = own_trip(world, "submitted", "approved", prefer=has_booked_companion)
    had_booked = has_booked_companion(order)
    others = [name for name in TRAVELLERS if name != user.username]
    change(world, order, user, companions=() if order.revision.companions else (world.someone(others),))
    world.reach("a booked companion taken off", had_booked)


@step(2)
def submit_trip(world):
    order, user = own_trip(world, "draft")
    services.order_submit(order_id=order.pk, user=user, accept_conflicts=True)


@step(0.5)
def withdraw_trip(world):
    order, user = own_trip(world, "submitted")
    services.order_withdraw(order_id=order.pk, user=user)


@step(0.8, reaches=["a trip cancelled after payment"], seeking_weight=2)
def cancel_trip(world):
    order, user = own_trip(world, "approved", prefer=(is_paid := has_paid_allowance(world)))
    services.order_cancel(order_id=order.pk, user=user)
    world.reach("a trip cancelled after payment", is_paid(order))


def waiting_request(world):
    waiting = Assignment.objects.filter(status="pending").exclude(approver__username__in=world.record.leavers)
    assignment = world.pick(waiting.select_related("approver", "step__approval"))
    approval = assignment.step.approval
    world.note(assignment.approver.username, "on", approval.title[:8].strip())
    return approval, assignment


def sheet_of(approval_id, reader):
    parts = screen_for(Approval.objects.get(id=approval_id), reader).parts
    return [f"{line.label}: {line.text}" for part in parts if not part.is_later for line in part.lines]


def records_of(approval):
    if approval.subject_kind == "order":
        return {("order", OrderRevision.objects.get(id=approval.subject_id).order_id)}
    return records_of_claim(approval.subject_id)


def records_of_claim(claim_id):
    lines = ClaimLine.objects.filter(claim=claim_id).values_list("order", "invoice")
    return {("claim", claim_id), *(key for each in lines for key in zip(("order", "invoice"), each, strict=True))}


@step(30, reaches=["a claim returned by its approver", "a decision by a stand-in"])
def decide(world):
    approval, assignment = waiting_request(world)
    approver, is_claim = assignment.approver, approval.subject_kind == "claim"
    is_wanted = is_claim and not world.reached["a claim returned by its approver"]
    [verdict] = world.random.choices(["approved", "returned", "rejected"], [20, 20 if is_wanted else 2, 1])
    verdict = verdict if world.has_paid else "approved"
    world.note(verdict)
    shown, about = sheet_of(approval.pk, approver), records_of(approval)
    approval = approval_decide(approval_id=approval.pk, approver=approver, verdict=verdict, reason="已阅")
    if verdict == "approved":
        world.record.approvers.setdefault(approval.pk, []).append(approver.username)
    world.touched |= {key for key in about if key[0] == approval.subject_kind}
    if approval.status != "pending":
        name = f"{approval.title[:8].strip()} as {approver.username} {verdict} it"
        decision = Decision(name, shown, lambda: sheet_of(approval.pk, approver), about)
        world.record.decisions["approval", approval.pk] = decision
    world.reach("a claim returned by its approver", is_claim and verdict == "returned")
    world.reach("a decision by a stand-in", assignment.cause != "flow")


@step(1, reaches=["a request handed over"])
def hand_over(world):
    approval, assignment = waiting_request(world)
    to = world.someone([*APPROVERS, "policy", "colleague"])
    world.note("to", to.username)
    approval_hand_over(approval_id=approval.pk, user=assignment.approver, to=to, reason="请代为处理")
    world.reach("a request handed over")


@observer
def days_of_trips(world):
    travelling = Traveller.objects.filter(
        revision__in=Order.objects.filter(status__in=TRAVELLED).values("revision_in_force")
    )
    rows = travelling.values_list("user__username", "revision__order", "revision__start_date", "revision__end_date")
    record = world.record
    record.trip_days = {(person, order): (last - first).days + 1 for person, order, first, last in rows}
    for key, days in record.trip_days.items():
        record.most_trip_days[key] = max(record.most_trip_days[key], days)
