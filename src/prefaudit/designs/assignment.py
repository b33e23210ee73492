"""Which seat gets which task, within the budget."""

import copy
import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice, repeat

import numpy as np

from prefaudit.designs.arms import Arm
from prefaudit.designs.seats import Seat
from prefaudit.designs.simulator_pairs import GivenControls, pair_number
from prefaudit.simulator.ledger import PARTS
from prefaudit.simulator.random_numbers import one_by_one
from prefaudit.simulator.responses import Pair
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.tasks import Task, TaskMaker


def by_arm(seats: Sequence[Seat]) -> list[list[Seat]]:
    arms: dict[Arm, list[Seat]] = {}
    for seat in seats:
        arms.setdefault(seat.arm, []).append(seat)
    return list(arms.values())


def assign_pairs(
    pairs: Iterable[Pair],
    seats: Sequence[Seat],
    protocol: Protocol,
    maker: TaskMaker,
    rng: np.random.Generator,
    have_seen: Callable[[int], set[Seat]] = lambda _: set(),
) -> None:
    """Arms take turns at the pairs. In an arm, a pair goes to the seats that would be free first.

    `have_seen` gives the seats that must not get the pair of this number. If too few are left, it gets fewer votes.
    """
    budget, work_share = round(protocol.budget * PARTS), 1 - protocol.gold - protocol.twins
    spent, noise = dict.fromkeys((seat.group.name for seat in seats), 0), one_by_one(rng.random)

    def entry(seat: Seat) -> tuple[float, str, Seat]:
        # The noise keeps the same few seats from always sharing their pairs.
        return (len(seat.tasks) + next(noise)) * seat.seconds * (1 + seat.group.rest), seat.name, seat

    arms = [(set(arm), sorted(map(entry, arm))) for arm in by_arm(seats)]
    turns = cycle(arms)
    for pair in pairs:
        barred = have_seen(int(pair[0].prompt))
        arm, queue = next(turn for turn in islice(turns, len(arms)) if not turn[0] <= barred)
        question, chosen, waiting = maker.question(pair), [], []
        votes = min(protocol.votes_per_pair, len(arm) - len(arm & barred))
        for _ in range(votes):
            task = maker.ordinary(question, 0.0)
            while queue:
                first = heapq.heappop(queue)
                if (seat := first[-1]) in barred:
                    waiting.append(first)
                    continue
                # Money is set aside for the task's repeat, and for its share of the controls.
                cost = (1 + task.to_repeat) * math.ceil(seat.price / work_share)
                if spent[seat.group.name] + cost <= seat.group.budget_share * budget:
                    spent[seat.group.name] += cost
                    chosen.append((seat, task))
                    break
        if len(chosen) < votes or sum(spent.values()) > budget:
            return
        for seat, task in chosen:
            seat.tasks.append(task)
            heapq.heappush(queue, entry(seat))
        for passed_over in waiting:
            heapq.heappush(queue, passed_over)


def assign_controls(
    seats: Sequence[Seat], protocol: Protocol, controls: GivenControls, rng: np.random.Generator
) -> int:
    """Every arm gets the same gold. Returns how many controls were dropped so that no seat meets one twice."""

    def draw(given: GivenControls) -> list[dict[Seat, list[Task]]]:
        rules = protocol.model_copy(update={"gold_pairs": max(1, len(given.gold_numbers))})
        return [_controls_for(arm, protocol, TaskMaker(rules, given, copy.deepcopy(rng))) for arm in by_arm(seats)]

    arms = draw(controls)
    least_gold = min(sum(task.kind == "gold" for tasks in arm.values() for task in tasks) for arm in arms)
    if len(arms) > 1 and 0 < least_gold < len(controls.gold_numbers):
        arms = draw(replace(controls, gold_numbers=controls.gold_numbers[:least_gold]))
    dropped = 0
    for arm in arms:
        for seat, tasks in arm.items():
            once_each = {pair_number(task): task for task in tasks}
            seat.tasks += once_each.values()
            dropped += len(tasks) - len(once_each)
    return dropped


def _controls_for(arm: Sequence[Seat], protocol: Protocol, maker: TaskMaker) -> dict[Seat, list[Task]]:
    """The arm's seats share one turn through the gold, so that together they cover it evenly."""
    share, due, assigned = protocol.gold + protocol.twins, dict[str, float](), {}
    controls = filter(None, (maker.control("arm", now) for now in repeat(0.0)))
    for seat in arm:
        work = sum(1 + task.to_repeat for task in seat.tasks)
        whole, due[seat.group.name] = divmod(due.get(seat.group.name, 1e-9) + work * share / (1 - share), 1)
        assigned[seat] = list(islice(controls, int(whole)))
    return assigned
