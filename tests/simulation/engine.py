"""Takes seeded steps in a world, and checks every invariant after each. docs/simulation.md says how to add to it."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.core.errors import Refusal

# Until a step has brought its situations about, it is also drawn with this weight, and takes only what it prefers.
SEEKING_WEIGHT = 20


class NothingToDo(Exception):
    """The world has nothing that this step could act on. Another is drawn."""


class Broken(AssertionError):
    pass


@dataclass(frozen=True)
class Step:
    name: str
    take: Callable
    weight: float
    situations: frozenset[str]
    seeking_weight: float


STEPS, OBSERVERS, INVARIANTS = [], [], []


def step(weight, *, reaches=(), seeking_weight=SEEKING_WEIGHT):
    """Something that a person does. `reaches` names the situations that it must bring about, with `world.reach`.

    One that spoils the chances of others, as a cancellation does, seeks with a lower weight.
    """

    def register(function):
        STEPS.append(Step(function.__name__, function, weight, frozenset(reaches), seeking_weight))
        return function

    return register


def observer(function):
    """Brings the record up to date with what has happened by itself, before the invariants read it."""
    OBSERVERS.append(function)
    return function


def invariant(function):
    """Yields a sentence for each thing that is wrong."""
    INVARIANTS.append(function)
    return function


def situations():
    return {name for each in STEPS for name in each.situations}


def step_names():
    return {each.name for each in STEPS}


def simulate(world, *, opening, is_over):
    """`opening` names the first steps, and all later ones are drawn."""
    try:
        while not world.is_ending:
            _take_a_step(world, opening[len(world.log) :][:1])
            world.is_ending = is_over(world)
            _check(world)
    except Exception as error:
        story = "\n".join(f"{number:4} {line}" for number, line in enumerate(world.log, start=1))
        again = f"./run test tests/simulation --simulation-seed {world.seed}"
        raise Broken(f"Seed {world.seed} failed at step {len(world.log)}.\n{story}\n{error}\nAgain: {again}") from error


def _draws(world, wanted):
    """Each step in the order of trying, and whether it is to seek its situations."""
    # By name, so that the order of imports changes no run.
    steps = sorted(STEPS, key=lambda each: each.name)
    yield from ((each, False) for each in steps if each.name in wanted)
    untried = {(each, False): each.weight for each in steps}
    untried |= {(each, True): each.seeking_weight for each in steps if each.situations - set(world.reached)}
    while True:
        [drawn] = world.random.choices(list(untried), untried.values())
        del untried[drawn]
        yield drawn


def _take_a_step(world, wanted):
    for drawn, is_seeking in _draws(world, wanted):
        world.is_seeking = is_seeking
        world.begin(drawn.name)
        try:
            drawn.take(world)
        except NothingToDo:
            world.log.pop()
            continue
        except Refusal as refusal:
            world.note(f"REFUSED: {refusal}")
        else:
            world.reach(drawn.name)
        return


def _check(world):
    for observe in OBSERVERS:
        observe(world)
    if faults := [f"{check.__name__}: {fault}" for check in INVARIANTS for fault in check(world)]:
        raise Broken("\n".join(faults))
