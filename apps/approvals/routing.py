"""Which flow a case takes, and whom each of its steps means. Nothing here writes, so a preview is the real thing."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from apps.accounts.models import Delegation, Department, User
from apps.accounts.roles import Role
from apps.accounts.selectors import delegations_in_force, people_with_role
from apps.approvals.models import Flow, FlowStep, StepRule
from apps.approvals.subjects import Case


@dataclass(frozen=True)
class Seat:
    """One voice in a step. Any of its holders can give it."""

    holders: list[User]
    is_escalated: bool = False
    in_place_of: User | None = None


@dataclass(frozen=True)
class Chart:
    """The company as seen from one request."""

    requester: User
    department: Department | None
    party_ids: Collection[int]

    def can_decide(self, person: User) -> bool:
        return person.is_active and person.pk not in self.party_ids

    def seats(self, rule: StepRule, *, approved: Collection[User] = ()) -> list[Seat]:
        """The voices that a step still needs. Nobody is asked twice, so what `approved` said before counts here too."""
        meant = self._meant_by(rule)
        able = [person for person in meant if self.can_decide(person)]
        if rule.needs == StepRule.Needs.ALL and meant:
            seats = [self._seat(person, approved) for person in meant if person not in approved]
            return [seat for index, seat in enumerate(seats) if seat.holders not in [s.holders for s in seats[:index]]]
        if any(person in approved for person in able):
            return []
        return [Seat([person]) for person in able] or [self._seat(next(iter(meant), None), approved)]

    def above(self, person: User | None, *, rather_not: Collection[User] = ()) -> list[User]:
        """Who steps in: the nearest manager, else the nearest department head, else the administrators."""
        line = chain(_managers(person or self.requester), self._heads())
        nearest, administrators = (
            [each for each in group if self.can_decide(each) and each != person]
            for group in (line, people_with_role(Role.ADMINISTRATOR))
        )
        # A step that has lost its approver should still get a second pair of eyes, if the company has one.
        fresh = [[each for each in group if each not in rather_not] for group in (nearest, administrators)]
        return fresh[0][:1] or fresh[1] or nearest[:1] or administrators

    def stand_ins(self, person: User) -> list[User]:
        """If they left their approvals to the requester, someone above them stands in for this one."""
        delegations = delegations_in_force(Delegation.Scope.APPROVE).filter(user=person).select_related("delegate")
        delegates = list(dict.fromkeys(each.delegate for each in delegations.order_by("id")))
        return delegates and ([each for each in delegates if self.can_decide(each)] or self.above(person))

    def _seat(self, person: User | None, approved: Collection[User]) -> Seat:
        if person and self.can_decide(person):
            return Seat([person])
        return Seat(self.above(person, rather_not=approved), is_escalated=True, in_place_of=person)

    def _meant_by(self, rule: StepRule) -> list[User]:
        match rule.who:
            case StepRule.Who.MANAGER:
                return list(_managers(self.requester))[:1]
            case StepRule.Who.DEPARTMENT_HEAD:
                # A head's own request goes to the head of the department above.
                return [head for head in self._heads() if head != self.requester][:1]
            case StepRule.Who.ROLE:
                return [person for person in people_with_role(rule.role) if self.can_decide(person)]
        return list(User.objects.filter(id__in=rule.people))

    def _heads(self) -> Iterator[User]:
        return (department.head for department in _departments(self.department) if department.head)


@dataclass(frozen=True)
class Route:
    # None if no flow fits, and then the manager decides.
    flow: Flow | None
    steps: list[tuple[StepRule, list[Seat]]]

    @property
    def is_blocked(self) -> bool:
        return any(not seat.holders for _rule, seats in self.steps for seat in seats)

    @property
    def approvers(self) -> list[User]:
        return list(dict.fromkeys(each for _rule, seats in self.steps for seat in seats for each in seat.holders))


def route_for(kind: str, case: Case) -> Route:
    flow = next((flow for flow in Flow.objects.filter(is_active=True) if _fits(flow, kind, case)), None)
    if flow and flow.passes_by_itself:
        return Route(flow, [])
    rules: Sequence[StepRule] = (list(flow.steps.all()) if flow else []) or [FlowStep(position=1)]
    chart = Chart(case.requester, case.department, case.party_ids)
    steps = []
    sure_to_approve: list[User] = []
    for rule in rules:
        seats = chart.seats(rule, approved=sure_to_approve)
        steps.append((rule, seats))
        if rule.needs == StepRule.Needs.ALL or len(seats) == 1:
            sure_to_approve += [seat.holders[0] for seat in seats if len(seat.holders) == 1]
    return Route(flow, steps)


def _fits(flow: Flow, kind: str, case: Case) -> bool:
    doubtful = case.breaches_policy or case.is_retroactive or case.has_conflict or case.needs_person
    return (
        flow.subject_kind in ("", kind)
        and flow.entity_id in (None, case.entity and case.entity.pk)
        and (flow.department_id is None or flow.department_id in [each.pk for each in _departments(case.department)])
        # An amount that is not known counts as large.
        and (flow.amount_over is None or case.amount is None or case.amount > flow.amount_over)
        and (flow.amount_up_to is None or (case.amount is not None and case.amount <= flow.amount_up_to))
        and flow.breaches_policy in (None, case.breaches_policy)
        and flow.is_abroad in (None, case.is_abroad)
        and flow.is_retroactive in (None, case.is_retroactive)
        and not (flow.passes_by_itself and doubtful)
    )


def _managers(person: User) -> Iterator[User]:
    seen = [person]
    while (manager := seen[-1].manager) and manager not in seen:
        seen.append(manager)
        yield manager


def _departments(department: Department | None) -> Iterator[Department]:
    seen = []
    while department and department not in seen:
        seen.append(department)
        yield department
        department = department.parent
