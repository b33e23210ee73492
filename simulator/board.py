"""The task queue: first come, first served, with each pair going to different annotators."""

from collections import defaultdict, deque
from functools import partial

import numpy as np
import simpy

from prefaudit.simulator.annotators import Annotator, Vote
from prefaudit.simulator.ledger import Ledger
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.selection import Policy
from prefaudit.simulator.tasks import Question, Task, TaskMaker

_INSTANT = 1e-6


class Board:
    """Pairs are chosen only as they are needed, so that a policy can use the votes so far."""

    def __init__(
        self,
        clock: simpy.Environment,
        protocol: Protocol,
        maker: TaskMaker,
        policy: Policy,
        ledger: Ledger,
        rng: np.random.Generator,
    ) -> None:
        self._clock, self._protocol, self._maker, self._policy, self._ledger = clock, protocol, maker, policy, ledger
        self._rng = rng
        self.staff: float = 0
        """Annotators who can still be given work; infinite while newcomers arrive."""
        self._tasks: list[Task | None] = []
        self._oldest = 0
        # A task that an annotator has passed over never opens to them, so nobody looks at one twice.
        self._looked_to: defaultdict[Annotator, int] = defaultdict(int)
        self._repeats: dict[Annotator, deque[Task]] = {}
        self._waiting: dict[Annotator, simpy.Event] = {}
        self._owed = 0
        """Tasks that are promised, repeats included, and not yet taken."""
        self._next_arrival, self._alarm_is_set = self._arrival_after(0.0), False

    def take(self, annotator: Annotator, on_test: bool) -> Task | None:
        """Tests and controls are slipped in only where there is ordinary work, which they then put off."""
        repeats, name, now = self._repeats.get(annotator), annotator.traits.name, self._clock.now
        repeat_is_due = repeats and repeats[0].posted <= now + _INSTANT
        task = repeats[0] if repeats and repeat_is_due else self._find(annotator)
        if task is None:
            return None
        if instead := self._maker.gold("test", name, now) if on_test else self._maker.control(name, now):
            task = instead
        elif repeats and repeat_is_due:
            self._owed -= 1
            repeats.popleft()
        else:
            self._owed -= 1
            self._tasks[self._looked_to[annotator]] = None
            task.question.voters.add(name)
        self.wake()
        return task

    def wait(self, annotator: Annotator) -> simpy.Event:
        self._waiting[annotator] = self._clock.event()
        self._set_alarm()
        return self._waiting[annotator]

    def wake(self) -> None:
        """Call whoever has waited longest among those with something to do. They call the next in turn."""
        if self._waiting and (self._skip_taken() < len(self._tasks) or self._can_open()):
            self._call(next(filter(self._find, self._waiting), None))
        self._set_alarm()

    def hand_in(self, vote: Vote) -> None:
        task, protocol, question = vote.task, self._protocol, vote.task.question
        if task.kind != "ordinary":
            return
        question.answers.append(vote.credit(question.pair[0]))
        self._policy.observe(question.pair, question.answers[-1])
        if task.to_repeat:
            repeat = self._maker.repeat(task, vote.winner, vote.finished)
            self._repeats.setdefault(vote.annotator, deque()).append(repeat)
            self._clock.timeout(60 * protocol.repeat_after_minutes).callbacks.append(
                partial(self._call, vote.annotator)
            )
        if protocol.extra_votes and len(question.answers) == protocol.votes_per_pair and len(set(question.answers)) > 1:
            self._post(question, int(min(protocol.extra_votes, self.staff - protocol.votes_per_pair)), vote.finished)
        self.wake()

    def put_back(self, task: Task) -> None:
        """Taken, but not done."""
        if task.kind == "ordinary":
            self._owed += 1
            self._tasks.append(task)

    def release(self, annotator: Annotator, *, redo: bool) -> None:
        """The annotator has gone, and their repeats go with them."""
        self._owed -= len(self._repeats.pop(annotator, ()))
        for vote in annotator.votes if redo else ():
            if vote.task.kind == "ordinary":
                self._post(vote.task.question, 1, self._clock.now)
        self.wake()

    def _post(self, question: Question, votes: int, posted: float) -> None:
        for _ in range(votes):
            task = self._maker.ordinary(question, posted)
            self._owed += 1 + task.to_repeat
            self._tasks.append(task)

    def _find(self, annotator: Annotator) -> Task | None:
        """The oldest task that is open to them, or else the first on a new pair."""
        name, tasks = annotator.traits.name, self._tasks
        place = max(self._skip_taken(), self._looked_to[annotator])
        while place < len(tasks) and ((task := tasks[place]) is None or name in task.question.voters):
            place += 1
        self._looked_to[annotator] = place
        if place == len(tasks) and self._can_open():
            posted = self._next_arrival if self._protocol.pairs_per_hour else self._clock.now
            self._post(self._maker.question(self._policy.next_pair()), self._protocol.votes_per_pair, posted)
            self._next_arrival = self._arrival_after(self._next_arrival)
        return tasks[place] if place < len(tasks) else None

    def _skip_taken(self) -> int:
        while self._oldest < len(self._tasks) and self._tasks[self._oldest] is None:
            self._oldest += 1
        return self._oldest

    def _can_open(self) -> bool:
        """A pair is begun only with the people and the money to finish it, or with the last of the money."""
        protocol = self._protocol
        if self._next_arrival > self._clock.now + _INSTANT or self.staff < protocol.votes_per_pair:
            return False
        room = self._ledger.affordable_votes() * (1 - protocol.gold - protocol.twins)
        return not self._owed or self._owed + protocol.votes_per_pair <= room

    def _arrival_after(self, time: float) -> float:
        rate = self._protocol.pairs_per_hour
        return time + self._rng.exponential(3600 / rate) if rate else 0.0

    def _set_alarm(self) -> None:
        if self._waiting and not self._alarm_is_set and self._next_arrival > self._clock.now + _INSTANT:
            self._alarm_is_set = True
            self._clock.timeout(self._next_arrival - self._clock.now).callbacks.append(self._pair_arrives)

    def _pair_arrives(self, _: simpy.Event) -> None:
        self._alarm_is_set = False
        self.wake()

    def _call(self, annotator: Annotator | None, _: simpy.Event | None = None) -> None:
        if annotator in self._waiting:
            self._waiting.pop(annotator).succeed()
