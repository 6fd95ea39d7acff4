"""What has been paid for each real thing, by the simulation's record, less what finance is to get back."""

from collections import Counter, defaultdict

from apps.expenses.models import Claim, Recovery, RecoveryLine
from tests.simulation.world import DAY_RATE, ZERO


def subject_of(line, person):
    """The expense that a line pays for, or else the person and the trip whose allowance it is."""
    return line.expense or (person, line.order)


def taken_back(*, with_waived):
    """By the id of a claim's line. An open recovery counts in full, and one that has lapsed not at all."""
    amounts = Counter()
    for each in RecoveryLine.objects.exclude(recovery__status=Recovery.Status.LAPSED).select_related("recovery"):
        counts_in_full = with_waived or each.recovery.status == Recovery.Status.OPEN
        amounts[each.line_id] += each.amount if counts_in_full else each.recovered
    return amounts


def net_payments(reviews, back):
    paid = defaultdict(lambda: ZERO)
    for review in reviews:
        for line in review.lines:
            paid[subject_of(line, review.person)] += line.amount - back[line.id]
    return paid


def paid_reviews(world):
    return [review for review in world.record.reviews.values() if review.is_paid]


def paid_subjects(world):
    reviews = paid_reviews(world)
    return {subject_of(line, review.person) for review in reviews for line in review.lines if line.amount}


def most_ever_due(world, subject):
    return DAY_RATE * world.record.most_trip_days[subject] if isinstance(subject, tuple) else subject.cost


def due_now(world, subject):
    return DAY_RATE * world.record.trip_days.get(subject, 0) if isinstance(subject, tuple) else subject.worth


def describe(subject):
    return "the allowance of {} for T{:06}".format(*subject) if isinstance(subject, tuple) else str(subject)


def claims_for(world, subject):
    reviews = paid_reviews(world)
    named = [each.claim for each in reviews if any(subject_of(line, each.person) == subject for line in each.lines)]
    return ", ".join(f"BX{claim:06}" for claim in named)


def debt_of(world, person):
    """What they were lent, less what they have paid back and what their claims have settled."""
    lent = sum(amount for debtor, amount in world.record.debts.values() if debtor == person)
    reviewed = Claim.objects.filter(payee__username=person, status__in=Claim.REVIEWED)
    return lent - sum(reviewed.values_list("offset", flat=True))
