"""The campaign: annotators are simpy processes who take tasks from one queue, spend time on them, vote and rest."""

import gc
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np
import simpy
from simpy import Timeout

from prefaudit.errors import InputError
from prefaudit.numerals import money
from prefaudit.progress import Progress, silent
from prefaudit.simulator.annotators import Annotator, Vote
from prefaudit.simulator.controls import SimulatedControls
from prefaudit.simulator.form_answers import FormFiller, PersonalHabits
from prefaudit.simulator.ledger import GroupAccount, Ledger
from prefaudit.simulator.random_numbers import one_by_one
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.simulator.schema.section import MOST_ANNOTATORS, MOST_DAYS, MOST_VOTES
from prefaudit.simulator.selection import POLICIES
from prefaudit.simulator.supervisor import Supervisor
from prefaudit.simulator.task_queue import TaskQueue
from prefaudit.simulator.tasks import TaskMaker
from prefaudit.simulator.traits import DAY, Traits, recruits
from prefaudit.simulator.worlds import WORLDS
from prefaudit.simulator.worlds.source import PairSource
from prefaudit.text import counted, listed

Process = Generator[simpy.Event, Any, None]

_VOTES_PER_UPDATE = 20_000
_STREAMS = (
    "world",
    "panel",
    "tasks",
    "selection",
    "supply",
    "breaks",
    "arrivals",
    "scores",
    "test",
    "controls",
    "pilot",
    "form",
)


def stream(scenario: Scenario, name: str, part: int = 0) -> np.random.Generator:
    """Each purpose has its own random numbers, so that changing the panel, say, leaves the world as it was."""
    return np.random.default_rng(np.random.SeedSequence(scenario.seed, spawn_key=(_STREAMS.index(name), part)))


@contextmanager
def gc_paused() -> Iterator[None]:
    """Nearly all that a campaign makes is kept, so searching it for garbage would waste a quarter of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass(frozen=True, eq=False)
class Record:
    """Everything that happened in a campaign, from which its vote log and its truth are both made."""

    scenario: Scenario
    world: PairSource
    annotators: list[Annotator]
    votes: list[Vote]
    """Those delivered, in the order they were cast: without tests, or work that was thrown out."""
    paid_votes: int
    spent: float
    days: float
    ended_by: Literal["budget", "deadline"]
    habits: dict[Annotator, PersonalHabits] = field(default_factory=dict)
    """How each annotator uses the form, unless it is plain."""


class Campaign:
    def __init__(self, scenario: Scenario, progress: Progress = silent, world_seed: int | None = None) -> None:
        """With `world_seed`, the pairs and controls come from that seed, and all else from the scenario's."""
        protocol = scenario.protocol
        of_world = scenario if world_seed is None else scenario.model_copy(update={"seed": world_seed})
        self._scenario, self._progress, self._clock = scenario, progress, simpy.Environment()
        self._world = WORLDS[scenario.world.kind](scenario, stream(of_world, "world"))
        self._ledger, self._supervisor = Ledger(scenario), Supervisor(protocol)
        controls = SimulatedControls(protocol, self._world, stream(of_world, "controls"))
        maker = TaskMaker(protocol, controls, stream(scenario, "tasks"))
        policy = POLICIES[protocol.selection](protocol, self._world, stream(scenario, "selection"))
        self._queue = TaskQueue(self._clock, protocol, maker, policy, self._ledger, stream(scenario, "supply"))
        self._breaks = one_by_one(stream(scenario, "breaks").standard_exponential)
        self._form = None if scenario.form.is_plain else FormFiller(scenario, stream(scenario, "form"))
        self._watch = bool(protocol.qualification or protocol.removal)
        self._deadline, self._ran_out_of_time = DAY * (protocol.deadline_days or MOST_DAYS), False
        self._redo = protocol.removal is not None and protocol.removal.their_work == "redo"
        self._annotators: list[Annotator] = []
        self.votes: list[Vote] = []
        """All that were paid for, tests and work that was thrown out included."""
        self._present = self._hiring = 0

    def run(self) -> Record:
        scenario = self._scenario
        for number, group in enumerate(scenario.annotators):
            people = recruits(group, scenario.world, scenario.guideline, stream(scenario, "panel", number))
            for traits in islice(people, group.size):
                self._hire(traits, group)
            if group.arrivals_per_day:
                self._count_staff(hiring=1)
                self._clock.process(self._recruit(people, group, stream(scenario, "arrivals", number)))
        with gc_paused():
            self._clock.run()
        self._queue.close()

        kept = ("stayed", "left") if self._redo else ("stayed", "left", "removed for gold", "removed for speed")
        votes = self.votes
        if self._watch:
            votes = [vote for vote in votes if vote.task.kind != "test" and vote.annotator.status in kept]
        out_of_money = self._ledger.affordable_votes() < scenario.protocol.votes_per_pair
        self._require_a_result(votes, out_of_money)
        days = self.votes[-1].finished / DAY if out_of_money else scenario.protocol.deadline_days or MOST_DAYS
        ended_by: Literal["budget", "deadline"] = "budget" if out_of_money else "deadline"
        ledger, habits = self._ledger, self._form.habits if self._form else {}
        return Record(
            scenario, self._world, self._annotators, votes, ledger.votes, ledger.spent, days, ended_by, habits
        )

    def _hire(self, traits: Traits, group: Group) -> None:
        if len(self._annotators) >= MOST_ANNOTATORS:
            raise InputError(f"Arrivals took the panel past the limit of {MOST_ANNOTATORS:,} annotators.")
        self._annotators.append(Annotator(traits, group, self._scenario, self._clock.now))
        if self._form:
            self._form.meet(self._annotators[-1])
        self._count_staff(present=1)
        self._clock.process(self._employ(self._annotators[-1]))

    def _recruit(self, people: Iterator[Traits], group: Group, rng: np.random.Generator) -> Process:
        while True:
            yield self._clock.timeout(rng.exponential(DAY / group.arrivals_per_day))
            if not self._ledger.accounts[group.name].is_open or self._is_late(self._clock.now):
                break
            self._hire(next(people), group)
        self._count_staff(hiring=-1)

    def _employ(self, annotator: Annotator) -> Process:
        yield from self._work(annotator)
        self._count_staff(present=-1)
        self._queue.release(annotator, redo=self._redo and annotator.status.startswith("removed"))

    def _work(self, annotator: Annotator) -> Process:
        clock, queue, ledger, supervisor, votes = self._clock, self._queue, self._ledger, self._supervisor, self.votes
        account, rest, is_watched = ledger.accounts[annotator.group.name], annotator.traits.break_seconds, self._watch
        # Before `free_until` no shift, stay or deadline ends, so only the money needs checking for each vote.
        now, free_until, deadline, form = clock.now, -1.0, self._deadline, self._form
        while annotator.status == "stayed":
            pause = rest * next(self._breaks)
            if now + pause >= free_until:
                pause += annotator.until_shift(now + pause)
            yield Timeout(clock, pause)
            now += pause
            while True:
                if now >= free_until or not account.is_open:
                    if not self._may_go_on(annotator, account):
                        return
                    if off_shift := annotator.until_shift(now):
                        queue.wake()
                        yield Timeout(clock, off_shift)
                        now += off_shift
                        continue
                    free_until = min(annotator.free_until(now), deadline)
                if task := queue.take(annotator, now, is_watched and supervisor.is_on_test(annotator)):
                    break
                yield queue.wait(annotator)
                now = clock.now
            vote = annotator.judge(task, now)
            if form:
                if form.skips(vote):
                    seconds = vote.seconds * self._scenario.form.assumptions.skip_time
                    if self._is_late(now := now + seconds) or not ledger.pay(account, seconds, is_vote=False):
                        queue.put_back(task)
                        return
                    yield Timeout(clock, seconds)
                    annotator.skips += 1
                    queue.pass_on(task, now)
                    continue
                form.complete(vote)
            now = vote.finished
            if (now > deadline and self._is_late(now)) or not ledger.pay(account, vote.seconds):
                queue.put_back(task)
                return
            yield Timeout(clock, vote.seconds)
            votes.append(vote)
            annotator.cast(vote)
            if is_watched:
                annotator.status = supervisor.review(vote)
            queue.hand_in(vote)
            if not len(votes) % _VOTES_PER_UPDATE:
                self._report_progress()

    def _may_go_on(self, annotator: Annotator, account: GroupAccount) -> bool:
        if self._ledger.is_closed:
            return False
        if annotator.has_left(min(self._clock.now, self._deadline)):
            annotator.status = "left"
            return False
        return account.is_open and not self._is_late(self._clock.now)

    def _report_progress(self) -> None:
        self._progress(f"Simulating: {len(self.votes):,} votes")
        if len(self.votes) > MOST_VOTES:
            raise InputError(f"protocol.budget buys more than the limit of {MOST_VOTES:,} votes.")

    def _is_late(self, time: float) -> bool:
        self._ran_out_of_time |= time > self._deadline
        return time > self._deadline

    def _count_staff(self, present: int = 0, hiring: int = 0) -> None:
        self._present, self._hiring = self._present + present, self._hiring + hiring
        self._queue.staff = np.inf if self._hiring else self._present

    def _require_a_result(self, votes: list[Vote], out_of_money: bool) -> None:
        protocol = self._scenario.protocol
        gone = Counter(annotator.status for annotator in self._annotators if annotator.status != "stayed")
        fates = [f"{number:,} {status}" for status, number in gone.items()]
        fates += [
            f"group {name} earned its budget_share"
            for name, account in self._ledger.accounts.items()
            if not out_of_money and not account.is_open
        ]
        story = (
            f"{money(self._ledger.spent)} of {money(protocol.budget)} was spent on {counted(len(self.votes), 'vote')}"
        )
        story += f"; of {counted(len(self._annotators), 'annotator')}, {listed(fates)}." if fates else "."
        if not out_of_money and not self._ran_out_of_time:
            raise InputError(
                f"No annotators are left to do the work, with {protocol.votes_per_pair} needed for each pair. {story} "
                "Add annotators or arrivals_per_day, or ease the rules that lose them."
            )
        if not out_of_money and not protocol.deadline_days:
            raise InputError(f"The campaign would take more than the limit of {MOST_DAYS:,} days. {story}")
        if not votes:
            raise InputError(f"The {'budget' if out_of_money else 'deadline'} was reached with no usable vote. {story}")
