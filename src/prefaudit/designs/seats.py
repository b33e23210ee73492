"""Seats: the places on the panel, each to be taken by one annotator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np

from prefaudit.designs.arms import Arm
from prefaudit.errors import InputError
from prefaudit.simulator.ledger import PARTS
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.simulator.tasks import Task
from prefaudit.text import counted


@dataclass(eq=False)
class Seat:
    name: str
    group: Group
    arm: Arm
    seconds: float
    price: int
    """Of one task, in `PARTS`."""
    tasks: list[Task] = field(default_factory=list)

    @property
    def is_judge(self) -> bool:
        return self.group.kind == "llm_judge"

    @property
    def cost(self) -> float:
        return len(self.tasks) * self.price / PARTS


def seats_of(scenario: Scenario, arms: Sequence[Arm], rng: np.random.Generator) -> list[Seat]:
    """A person cannot unlearn a guideline, and so has one arm. A judge remembers nothing, and has a seat in each."""
    turns = cycle(rng.permutation(len(arms)).tolist())
    places: list[tuple[Group, Arm]] = []
    for group in scenario.annotators:
        if group.kind == "llm_judge":
            places += [(group, arm) for _ in range(group.size) for arm in arms]
        else:
            places += [(group, arms[turn]) for turn in rng.permutation([next(turns) for _ in range(group.size)])]
    needed, fewest = scenario.protocol.votes_per_pair, min(sum(own is arm for _, own in places) for arm in arms)
    if fewest < needed:
        raise InputError(
            f"Each pair needs {counted(needed, 'seat')}, and {'an arm' if len(arms) > 1 else 'the panel'} has "
            f"{fewest}. Add seats with --set annotators.0.size={needed * len(arms)}, or lower protocol.votes_per_pair."
        )
    seats = []
    for number, (group, arm) in enumerate(places, 1):
        seconds = scenario.task_seconds(group, 0 if group.kind == "llm_judge" else arm.extra_seconds)
        price = max(1, round(scenario.price(group, seconds) * PARTS))
        seats.append(Seat(f"seat-{number:0{len(str(len(places)))}}", group, arm, seconds, price))
    return seats
