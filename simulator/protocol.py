"""The protocol: what is asked, how often, and which way round."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, cycle
from typing import Literal

import numpy as np

from prefaudit.simulator.responses import Author, Response
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.worlds import Pair, PairSource

Kind = Literal["ordinary", "repeat", "gold", "twin"]


@dataclass(eq=False, slots=True)
class Task:
    kind: Kind
    left: Response
    right: Response
    voters: set[str] = field(default_factory=set)
    """Shared by the tasks for one pair, so that each goes to a different annotator."""
    to_repeat: bool = False
    reserved_for: str | None = None

    def is_open_to(self, annotator: str) -> bool:
        return annotator == self.reserved_for if self.reserved_for else annotator not in self.voters

    def repeated_for(self, annotator: str) -> "Task":
        return Task("repeat", self.right, self.left, reserved_for=annotator)

    @property
    def gold(self) -> str | None:
        return None if self.kind != "gold" else "left" if self.left.quality > self.right.quality else "right"

    @property
    def padded(self) -> str | None:
        return None if self.kind != "twin" else "left" if self.left.length > self.right.length else "right"


def plan_tasks(protocol: Protocol, world: PairSource, rng: np.random.Generator) -> Iterator[Task]:
    """Tasks in queue order. With the repeats that they call for, they spend the budget and no more."""
    gold, twins, repeats = (
        int(share * protocol.votes + 1e-9) for share in (protocol.gold, protocol.twins, protocol.repeats)
    )
    ordinary = protocol.votes - gold - twins - repeats
    streams = [
        _ordinary_tasks(protocol, world, rng.permutation(ordinary) < repeats, rng),
        _gold_tasks(protocol, world.author, rng),
        _twin_tasks(protocol, world.author, rng),
    ]
    for stream in rng.permutation(np.repeat([0, 1, 2], [ordinary, gold, twins])):
        yield next(streams[stream])


def _ordinary_tasks(
    protocol: Protocol, world: PairSource, to_repeat: np.ndarray, rng: np.random.Generator
) -> Iterator[Task]:
    for start in range(0, len(to_repeat), protocol.votes_per_pair):
        pair = world.next_pair()
        voters: set[str] = set()
        for repeat in to_repeat[start : start + protocol.votes_per_pair]:
            yield Task("ordinary", *_place(pair, protocol, rng), voters, bool(repeat))


def _place(pair: Pair, protocol: Protocol, rng: np.random.Generator) -> Pair:
    if protocol.order == "fixed":
        return pair
    if protocol.order == "random":
        return _shuffled(pair, rng)
    better_is_first = pair[0].quality > pair[1].quality
    return pair if better_is_first == (rng.random() < protocol.better_left_share) else (pair[1], pair[0])


def _shuffled(pair: Pair, rng: np.random.Generator) -> Pair:
    return pair if rng.random() < 0.5 else (pair[1], pair[0])


def _gold_pairs(protocol: Protocol, author: Author) -> Iterator[Pair]:
    for number in range(1, protocol.gold_pairs + 1):
        prompt, half_gap = f"gold-{number}", protocol.gold_gap / 2
        yield (
            author.write_control(f"{prompt}-a", prompt, half_gap),
            author.write_control(f"{prompt}-b", prompt, -half_gap),
        )


def _gold_tasks(protocol: Protocol, author: Author, rng: np.random.Generator) -> Iterator[Task]:
    for pair in cycle(_gold_pairs(protocol, author)):
        yield Task("gold", *_shuffled(pair, rng))


def _twin_tasks(protocol: Protocol, author: Author, rng: np.random.Generator) -> Iterator[Task]:
    for number in count(1):
        prompt = f"twin-{number}"
        original = author.write(f"{prompt}-a", prompt)
        length = max(original.length + 1, round(original.length * protocol.twin_padding))
        yield Task("twin", *_shuffled((original, replace(original, item=f"{prompt}-b", length=length)), rng))
