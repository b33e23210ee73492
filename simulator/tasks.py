"""Tasks: what is shown to an annotator, and which way round."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count, repeat
from typing import Literal, get_args

import numpy as np

from prefaudit.simulator.controls import Controls
from prefaudit.simulator.random_numbers import CommonRandomNumbers, Draws
from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.schema import Protocol

Kind = Literal["ordinary", "repeat", "gold", "twin", "test"]

STREAMS = {kind: number for number, kind in enumerate(get_args(Kind))}
_SLOTS_PER_SHUFFLE = 100


class Question:
    """One pair of responses, and its progress. For gold, the right answer comes first; for twins, the padded one."""

    __slots__ = ("asked", "gaps", "log_length", "number", "pair", "skips", "tie_factor", "voters")

    def __init__(self, number: int, pair: Pair) -> None:
        self.number, self.pair, self.asked, self.skips = number, pair, 0, 0
        self.voters: set[str] = set()
        first, second = pair
        one, other = math.log(first.length), math.log(second.length)
        phrase = first.has_phrase - second.has_phrase
        self.gaps = first.quality - second.quality, first.style - second.style, one - other, phrase
        """In quality, style, log length and having the stock phrase: the first response less the second."""
        self.log_length, self.tie_factor = (one + other) / 2, math.exp(first.tie_pull + second.tie_pull)


@dataclass(eq=False, slots=True)
class Task:
    kind: Kind
    question: Question
    slot: int
    swapped: bool
    """Whether the pair's second response is on the left."""
    draws: Draws = field(repr=False)
    """Deleted once the vote is handed in, since they would be a third of the memory of a campaign."""
    posted: float
    to_repeat: bool = False
    earlier: tuple[str, float] | None = None
    """On a repeat: the earlier winner, and its time."""

    @property
    def left(self) -> Response:
        return self.question.pair[self.swapped]

    @property
    def right(self) -> Response:
        return self.question.pair[not self.swapped]


def quota(shares: list[float], rng: np.random.Generator) -> Iterator[int]:
    """The place of a share, or -1 for the remainder: at random, yet true to the shares in every hundred draws."""

    def shuffled(number: int) -> list[int]:
        before, after = ([int(share * _SLOTS_PER_SHUFFLE * n + 1e-9) for share in shares] for n in (number, number + 1))
        due = [place for place in range(len(shares)) for _ in range(after[place] - before[place])]
        return rng.permutation((due + [-1] * _SLOTS_PER_SHUFFLE)[:_SLOTS_PER_SHUFFLE]).tolist()

    return chain.from_iterable(map(shuffled, count())) if any(shares) else repeat(-1)


class TaskMaker:
    """The protocol's rules on order, repeats and controls. A real task sheet is made by the same ones."""

    def __init__(self, protocol: Protocol, controls: Controls, rng: np.random.Generator) -> None:
        draws_rng, control_rng, repeat_rng, self._rng = rng.spawn(4)
        self._protocol, self._controls, self._draws = protocol, controls, CommonRandomNumbers(draws_rng)
        self._turns = quota([protocol.gold, protocol.twins], control_rng)
        self._repeats = quota([protocol.repeats / (1 - protocol.gold - protocol.twins - protocol.repeats)], repeat_rng)
        self._order = protocol.order
        self._next_gold: dict[str, int] = {}
        self._made = dict.fromkeys(STREAMS, 0)

    def question(self, pair: Pair, kind: Kind = "ordinary") -> Question:
        number = self._made[kind] = self._made[kind] + 1
        return Question(number, pair)

    def ordinary(self, question: Question, posted: float) -> Task:
        slot = question.asked
        question.asked += 1
        draws = self._draws.at(STREAMS["ordinary"], slot, question.number)
        if self._order == "better_left":
            swapped = (question.gaps[0] > 0) != (draws.side < self._protocol.better_left_share)
        else:
            swapped = self._order == "random" and draws.side >= 0.5
        return Task("ordinary", question, slot, swapped, draws, posted, next(self._repeats) == 0)

    def repeat(self, task: Task, winner: str, finished: float) -> Task:
        draws = self._draws.at(STREAMS["repeat"], task.slot, task.question.number)
        posted = finished + 60 * self._protocol.repeat_after_minutes
        return Task("repeat", task.question, task.slot, not task.swapped, draws, posted, earlier=(winner, finished))

    def control(self, annotator: str, now: float) -> Task | None:
        """A hidden control, if it is the turn of one."""
        turn = next(self._turns)
        if turn < 0:
            return None
        if turn:
            return self._at_random("twin", self._controls.twin(self._made["twin"]), now)
        return self.gold("gold", annotator, now)

    def gold(self, kind: Kind, annotator: str, now: float) -> Task:
        """Each annotator goes through every gold pair before meeting one again."""
        if annotator not in self._next_gold:
            self._next_gold[annotator] = int(self._rng.integers(self._protocol.gold_pairs))
        number = self._next_gold[annotator] = (self._next_gold[annotator] + 1) % self._protocol.gold_pairs
        return self._at_random(kind, self._controls.gold(number), now)

    def _at_random(self, kind: Kind, pair: Pair, posted: float) -> Task:
        question = self.question(pair, kind)
        draws = self._draws.at(STREAMS[kind], 0, question.number)
        return Task(kind, question, 0, draws.side >= 0.5, draws, posted)
