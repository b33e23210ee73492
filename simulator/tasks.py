"""Tasks: what is shown to an annotator, and which way round."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from prefaudit.simulator.luck import Luck, LuckTable
from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.worlds.source import PairSource

Kind = Literal["ordinary", "repeat", "gold", "twin", "test"]

_STREAMS = {kind: number for number, kind in enumerate(get_args(Kind))}
_SLOTS_PER_SHUFFLE = 100
_GOLD_STYLE = 1.0


@dataclass(eq=False, slots=True)
class Question:
    """One pair of responses, and its progress."""

    number: int
    pair: Pair
    """For gold, the right answer comes first; for twins, the padded one."""
    asked: int = 0
    voters: set[str] = field(default_factory=set)
    answers: list[float] = field(default_factory=list)
    """The first response's credit."""


@dataclass(eq=False, slots=True)
class Task:
    kind: Kind
    question: Question
    slot: int
    left: Response
    right: Response
    luck: Luck
    posted: float
    to_repeat: bool = False
    earlier: tuple[str, float] | None = None
    """On a repeat: the earlier winner, and its time."""

    def side_of_first(self, kind: Kind) -> str | None:
        return None if self.kind != kind else "left" if self.left is self.question.pair[0] else "right"


class Quota:
    """Draws at random, yet keeps to the shares within every hundred draws."""

    def __init__(self, shares: list[float], rng: np.random.Generator) -> None:
        self._shares, self._rng = np.array(shares), rng
        self._dealt, self._slots, self._coming = np.zeros(len(shares), dtype=np.int64), 0, list[int]()

    def draw(self) -> int:
        """The place of a share, or -1 for the remainder."""
        if not self._coming:
            self._slots += _SLOTS_PER_SHUFFLE
            due = (self._shares * self._slots + 1e-9).astype(np.int64) - self._dealt
            self._dealt += due
            slots = np.full(_SLOTS_PER_SHUFFLE, -1)
            slots[: due.sum()] = np.repeat(np.arange(len(due)), due)
            self._coming = self._rng.permutation(slots).tolist()
        return self._coming.pop()


class TaskMaker:
    def __init__(self, protocol: Protocol, world: PairSource, rng: np.random.Generator) -> None:
        luck_rng, gold_rng, twin_rng, control_rng, repeat_rng, self._rng = rng.spawn(6)
        self._protocol, self._luck = protocol, LuckTable(luck_rng)
        self._gold_source, self._twin_source = world.afresh(gold_rng), world.afresh(twin_rng)
        self._controls = Quota([protocol.gold, protocol.twins], control_rng)
        self._repeats = Quota([protocol.repeats / (1 - protocol.gold - protocol.twins - protocol.repeats)], repeat_rng)
        self._gold: list[Pair] = []
        self._next_gold: dict[str, int] = {}
        self._made = dict.fromkeys(_STREAMS, 0)

    def question(self, pair: Pair, kind: Kind = "ordinary") -> Question:
        self._made[kind] += 1
        return Question(self._made[kind], pair)

    def ordinary(self, question: Question, posted: float) -> Task:
        task = self._task("ordinary", question, posted)
        task.to_repeat = self._repeats.draw() == 0
        return task

    def repeat(self, task: Task, winner: str, finished: float) -> Task:
        luck = self._luck.at(_STREAMS["repeat"], task.slot, task.question.number)
        posted = finished + 60 * self._protocol.repeat_after_minutes
        return Task("repeat", task.question, task.slot, task.right, task.left, luck, posted, earlier=(winner, finished))

    def control(self, annotator: str, now: float) -> Task | None:
        """A hidden control, if it is the turn of one."""
        turn = self._controls.draw()
        if turn < 0:
            return None
        return self._twin(now) if turn else self.gold("gold", annotator, now)

    def gold(self, kind: Kind, annotator: str, now: float) -> Task:
        """Each annotator goes through every gold pair before meeting one again."""
        if annotator not in self._next_gold:
            self._next_gold[annotator] = int(self._rng.integers(self._protocol.gold_pairs))
        number = self._next_gold[annotator] = (self._next_gold[annotator] + 1) % self._protocol.gold_pairs
        while len(self._gold) <= number:
            self._gold.append(self._gold_pair(len(self._gold)))
        return self._task(kind, self.question(self._gold[number], kind), now)

    def _gold_pair(self, number: int) -> Pair:
        share, (first, second) = self._protocol.gold_on_taste, self._gold_source.next_pair()
        on_taste = int(share * (number + 1)) > int(share * number)
        quality, style = (0.0, _GOLD_STYLE) if on_taste else (self._protocol.gold_gap / 2, 0.0)
        prompt = f"gold-{number + 1}"
        return (
            Response(f"{prompt}-a", prompt, quality, style, first.length, first.content, ()),
            Response(f"{prompt}-b", prompt, -quality, -style, second.length, second.content, ()),
        )

    def _twin(self, now: float) -> Task:
        prompt = f"twin-{self._made['twin'] + 1}"
        original = self._twin_source.next_pair()[0]._replace(item=f"{prompt}-a", prompt=prompt)
        length = max(original.length + 1, round(original.length * self._protocol.twin_padding))
        padded = original._replace(item=f"{prompt}-b", length=length)
        return self._task("twin", self.question((padded, original), "twin"), now)

    def _task(self, kind: Kind, question: Question, posted: float) -> Task:
        slot, (first, second) = question.asked, question.pair
        question.asked += 1
        luck = self._luck.at(_STREAMS[kind], slot, question.number)
        order = self._protocol.order if kind == "ordinary" else "random"
        if order == "better_left":
            as_given = (first.quality > second.quality) == (luck.side < self._protocol.better_left_share)
        else:
            as_given = order == "fixed" or luck.side < 0.5
        return Task(kind, question, slot, *((first, second) if as_given else (second, first)), luck, posted)
