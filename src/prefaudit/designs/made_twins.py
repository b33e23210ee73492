"""Padded twins made from the pool's own replies, for a user who brings none."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse, islice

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
_MOST_OVER_THE_SHARE = 100
"""Controls are true to their shares only in every hundred."""


def with_made_twins(
    pool: PairPool, sources: Sequence[int], seats: Sequence[Seat], protocol: Protocol, rng: np.random.Generator
) -> tuple[PairPool, Iterator[StoredPair]]:
    """Enough for the seats' work so far, from the pairs numbered in `sources`, in that order. They come last.

    Padding is slow, so the spares that are returned with the pool are made only when they are asked for.
    """
    work = sum(1 + task.to_repeat for seat in seats for task in seat.tasks)
    wanted = math.ceil(work * protocol.twins / (1 - protocol.gold - protocol.twins)) + 1
    twins = twins_of(((pool.pairs[number], rng.permutation(2)) for number in sources), padded)
    twins = islice(twins, _TWINS_PER_TASK * wanted)
    return replace(pool, pairs=[*pool.pairs, *islice(twins, wanted + _MOST_OVER_THE_SHARE)]), twins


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


def keep_from_originals(seats: Sequence[Seat], pool: PairPool, spares: Iterator[StoredPair], maker: TaskMaker) -> int:
    """Deal the twins again, so that nobody meets a twin's reply in another task. Returns how many had to be dropped.

    The spares that this takes are added to the pool.
    """
    fresh, used, dropped = pool.of_kind("twin"), list[int](), 0
    said = cache(lambda number: [folded(reply.text) for reply in pool.pairs[number].responses])

    def in_turn() -> Iterator[int]:
        """Those that were dealt before come last, so that the panel covers as many as it can."""
        yield from fresh
        for twin in spares:
            fresh.append(len(pool.pairs))
            pool.pairs.append(twin)
            yield fresh[-1]
        yield from used

    # A judge remembers nothing.
    for seat in (seat for seat in seats if not seat.is_judge):
        controls = [task for task in seat.tasks if task.kind == "twin"]
        seat.tasks = [task for task in seat.tasks if task.kind != "twin"]
        met = {text for task in seat.tasks for text in said(pair_number(task))}
        dealt = list(islice((number for number in in_turn() if said(number)[1] not in met), len(controls)))
        seat.tasks += [
            replace(task, question=maker.question(simulator_pair(pool, number), "twin"))
            for task, number in zip(controls, dealt, strict=False)
        ]
        dropped += len(controls) - len(dealt)
        fresh[:], used[:] = (list(filterfalse(set(dealt).__contains__, numbers)) for numbers in (fresh, used))
        used += dealt
    return dropped
