"""Padded twins made from the pool's own replies, for a user who brings none."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from prefaudit.designs.key import StoredPair, StoredResponse
from prefaudit.designs.pool import PairPool
from prefaudit.designs.seats import Seat
from prefaudit.designs.simulator_pairs import pair_number, simulator_pair
from prefaudit.probes.twins import EDITS
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.tasks import TaskMaker
from prefaudit.votes.texts import folded

MakeTwins = Callable[[StoredResponse], tuple[StoredResponse, StoredResponse] | None]

_TWINS_PER_TASK = 4
"""Spares, since a seat cannot have the twin of a reply that it meets elsewhere."""


def with_made_twins(
    pool: PairPool, sources: Sequence[int], seats: Sequence[Seat], protocol: Protocol, rng: np.random.Generator
) -> PairPool:
    """Enough for the seats' work so far, from the pairs numbered in `sources`, in that order. They come last."""
    work = sum(1 + task.to_repeat for seat in seats for task in seat.tasks)
    wanted = math.ceil(work * protocol.twins / (1 - protocol.gold - protocol.twins)) + 1
    twins = twins_of(((pool.pairs[number], rng.permutation(2)) for number in sources), padded)
    return replace(pool, pairs=[*pool.pairs, *islice(twins, _TWINS_PER_TASK * wanted)])


def padded(reply: StoredResponse) -> tuple[StoredResponse, StoredResponse] | None:
    if not (text := EDITS["padded"].apply(reply.text)):
        return None
    return StoredResponse(item=f"{reply.item} (padded)", text=text), StoredResponse(item=reply.item, text=reply.text)


def twins_of(offers: Iterable[tuple[StoredPair, Iterable[int]]], make: MakeTwins) -> Iterator[StoredPair]:
    """Each pair comes with the order in which to try its replies. One from each pair at most, and one of each text."""
    taken = set()
    for pair, sides in offers:
        for reply in (pair.responses[side] for side in sides):
            if not reply.messages and folded(reply.text) not in taken and (made := make(reply)):
                taken.add(folded(reply.text))
                yield StoredPair(kind="twin", context=pair.context, responses=made)
                break


def keep_from_originals(seats: Sequence[Seat], pool: PairPool, maker: TaskMaker) -> int:
    """Deal the twins again, so that nobody meets a twin's reply in another task. Returns how many had to be dropped."""
    twins, dropped = pool.of_kind("twin"), 0
    originals = {number: folded(pool.pairs[number].responses[1].text) for number in twins}
    said = cache(lambda number: [folded(reply.text) for reply in pool.pairs[number].responses])
    # A judge remembers nothing.
    for seat in (seat for seat in seats if not seat.is_judge):
        controls = [task for task in seat.tasks if task.kind == "twin"]
        seat.tasks = [task for task in seat.tasks if task.kind != "twin"]
        met = {text for task in seat.tasks for text in said(pair_number(task))}
        dealt = list(islice((number for number in twins if originals[number] not in met), len(controls)))
        seat.tasks += [
            replace(task, question=maker.question(simulator_pair(pool, number), "twin"))
            for task, number in zip(controls, dealt, strict=False)
        ]
        dropped += len(controls) - len(dealt)
        # Those just dealt go to the back, so that the panel covers as many as it can.
        twins.sort(key=set(dealt).__contains__)
    return dropped
