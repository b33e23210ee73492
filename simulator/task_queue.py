"""The task queue: first come, first served, with each pair going to different annotators."""

from collections import Counter, defaultdict, deque
from functools import partial

import numpy as np
import simpy

from prefaudit.simulator.annotators import Annotator, Vote
from prefaudit.simulator.ledger import Ledger
from prefaudit.simulator.schema import Protocol
from prefaudit.simulator.selection import Policy
from prefaudit.simulator.tasks import Question, Task, TaskMaker

_INSTANT = 1e-6


class TaskQueue:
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
        self._rng, self._rate, self._votes_per_pair = rng, protocol.pairs_per_hour, protocol.votes_per_pair
        self._ordinary = 1 - protocol.gold - protocol.twins
        self._has_controls = bool(protocol.gold or protocol.twins)
        self._answers: defaultdict[Question, list[float]] = defaultdict(list)
        self._uses_answers = bool(protocol.extra_votes) or protocol.selection != "random"
        self.staff: float = 0
        """Annotators who can still be given work; infinite while newcomers arrive."""
        self._tasks: list[Task | None] = []
        self._oldest = 0
        """Every task before this place is taken."""
        # A task that an annotator could not take never becomes open to them, so each search resumes where theirs ended.
        self._searched_to: defaultdict[Annotator, int] = defaultdict(int)
        self._repeats: dict[Annotator, deque[Task]] = {}
        self._waiting: dict[Annotator, simpy.Event] = {}
        self._gone: set[str] = set()
        self._has_skips = False
        self._owed = 0
        """Tasks that are promised, repeats included, and not yet taken."""
        self._next_arrival, self._alarm_is_set = self._arrival_after(0.0), False

    def take(self, annotator: Annotator, now: float, on_test: bool) -> Task | None:
        """Their next task, if any. A test or a control is given only in place of ordinary work, which stays queued."""
        repeats, name = self._repeats.get(annotator), annotator.name
        repeat_is_due = repeats and repeats[0].posted <= now + _INSTANT
        task = repeats[0] if repeats and repeat_is_due else self._find(annotator, now)
        if task is None:
            return None
        if on_test:
            task = self._maker.gold("test", name, now)
        elif self._has_controls and (control := self._maker.control(name, now)):
            task = control
        elif repeats and repeat_is_due:
            self._owed -= 1
            repeats.popleft()
        else:
            self._owed -= 1
            place = self._searched_to[annotator]
            self._tasks[place] = None
            self._oldest = place + 1 if place == self._oldest else self._skip_taken()
            task.question.voters.add(name)
        if self._waiting:
            self.wake()
        return task

    def wait(self, annotator: Annotator) -> simpy.Event:
        self._waiting[annotator] = self._clock.event()
        self._set_alarm()
        return self._waiting[annotator]

    def wake(self) -> None:
        """Call whoever has waited longest among those with something to do. They call the next in turn."""
        now = self._clock.now
        if self._waiting and (self._skip_taken() < len(self._tasks) or self._can_open(now)):
            self._call(next((annotator for annotator in self._waiting if self._find(annotator, now)), None))
        self._set_alarm()

    def hand_in(self, vote: Vote) -> None:
        task = vote.task
        del task.draws
        if task.kind != "ordinary":
            return
        if task.to_repeat:
            repeat = self._maker.repeat(task, vote.winner, vote.finished)
            self._repeats.setdefault(vote.annotator, deque()).append(repeat)
            self._clock.timeout(60 * self._protocol.repeat_after_minutes).callbacks.append(
                partial(self._call, vote.annotator)
            )
        if self._uses_answers:
            self._observe(task.question, vote)
        if self._waiting:
            self.wake()

    def _observe(self, question: Question, vote: Vote) -> None:
        answers = self._answers[question]
        answers.append(vote.first_credit)
        self._policy.observe(question.pair, answers[-1])
        if len(answers) == self._votes_per_pair and len(set(answers)) > 1:
            others = self.staff - self._votes_per_pair - question.skips
            self._post(question, int(min(self._protocol.extra_votes, others)), vote.finished)

    def pass_on(self, task: Task, now: float) -> None:
        """A skipped pair goes to someone else, if anyone is left who has not seen it."""
        if task.kind != "ordinary":
            return
        task.question.skips += 1
        self._has_skips = True
        self._owed -= task.to_repeat
        if task.question.asked < self.staff:
            self._post(task.question, 1, now)
        self.wake()

    def put_back(self, task: Task) -> None:
        """Return a task that was taken but not done, because the time or the money ran out."""
        if task.kind == "ordinary":
            self._owed += 1
            self._tasks.append(task)

    def release(self, annotator: Annotator, *, redo: bool) -> None:
        """The annotator has gone, and their repeats go with them."""
        self._owed -= len(self._repeats.pop(annotator, ()))
        for task in annotator.tasks if redo else ():
            if task.kind == "ordinary":
                self._post(task.question, 1, self._clock.now)
        self._gone.add(annotator.name)
        if self._has_skips and not self._ledger.is_closed:
            self._drop_what_nobody_can_take()
        self.wake()

    def close(self) -> None:
        """End the processes that still wait. Otherwise they would keep the whole campaign in memory."""
        for event in self._waiting.values():
            event.callbacks.clear()

    def _drop_what_nobody_can_take(self) -> None:
        """A skipped pair may need more people than are left. The money that is held for it is freed."""
        queued: Counter[Question] = Counter()
        for place in range(self._skip_taken(), len(self._tasks)):
            if (task := self._tasks[place]) and task.question.skips:
                queued[task.question] += 1
                if len(task.question.voters - self._gone) + queued[task.question] > self.staff:
                    self._tasks[place] = None
                    self._owed -= 1 + task.to_repeat

    def _post(self, question: Question, votes: int, posted: float) -> None:
        for _ in range(votes):
            task = self._maker.ordinary(question, posted)
            self._owed += 1 + task.to_repeat
            self._tasks.append(task)

    def _find(self, annotator: Annotator, now: float) -> Task | None:
        """The oldest task that is open to them, or else the first on a new pair."""
        name, tasks, end = annotator.name, self._tasks, len(self._tasks)
        place, searched_to = self._oldest, self._searched_to[annotator]
        if searched_to > place:
            place = searched_to
        while place < end and ((task := tasks[place]) is None or name in task.question.voters):
            place += 1
        self._searched_to[annotator] = place
        if place < end:
            return tasks[place]
        if not self._can_open(now):
            return None
        posted = now
        if self._rate:
            posted, self._next_arrival = self._next_arrival, self._arrival_after(self._next_arrival)
        self._post(self._maker.question(self._policy.next_pair()), self._votes_per_pair, posted)
        return tasks[place]

    def _skip_taken(self) -> int:
        tasks, oldest, end = self._tasks, self._oldest, len(self._tasks)
        while oldest < end and tasks[oldest] is None:
            oldest += 1
        self._oldest = oldest
        return oldest

    def _can_open(self, now: float) -> bool:
        """A pair is begun only with the people and the money to finish it, or with the last of the money."""
        if self._next_arrival > now + _INSTANT or self.staff < self._votes_per_pair:
            return False
        return not self._owed or self._owed + self._votes_per_pair <= self._ledger.affordable_votes() * self._ordinary

    def _arrival_after(self, time: float) -> float:
        return time + self._rng.exponential(3600 / self._rate) if self._rate else 0.0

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
