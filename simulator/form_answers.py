"""What a form asks beyond a side: a grade, "both bad", a skip, and an answer on each criterion.

Grades follow McCullagh's (1980) ordered logit. An annotator picks left when their log-odds plus logistic noise is above
zero, and the size of that same sum, the margin, is cut into grades. A scale therefore leaves the side's odds alone.
"""

from bisect import bisect
from collections.abc import Sequence
from math import exp, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from prefaudit.simulator.annotators import MIRRORED, Annotator, Answer, Vote
from prefaudit.simulator.random_numbers import CommonRandomNumbers, Draws
from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.schema.criteria import criterion_name
from prefaudit.simulator.tasks import STREAMS, Question, Task

_CORRELATION_WITH_QUALITY = 0.6
"""Of a criterion that `world.objective` does not name."""
_LEAST_CHANCE = 1e-12
_MOST_SKIPPED = 0.95
"""Unpaid skips use no budget, so someone who skipped everything would never stop."""
_uniform = NormalDist().cdf


class PersonalHabits(NamedTuple):
    grade_margin: float
    both_bad_rate: float
    skip_rate: float


class FormFiller:
    """It has random numbers of its own, so the same people pick the same sides on every form."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._form, self._world = scenario.form, scenario.world
        self._habit_rng, self._criterion_rng, draws_rng = rng.spawn(3)
        self._draws = CommonRandomNumbers(draws_rng)
        self._cuts = self._form.habits.log_cuts(self._form.grades)
        self._weights, named = self._world.true_weights, self._world.criteria if self._world.objective else ()
        self._places = [
            named.index(name) if name in named else None for name in map(criterion_name, self._form.criteria)
        ]
        self._merits: dict[tuple[str, str], list[float]] = {}
        self._to_repeat: dict[tuple[Annotator, Question], Vote] = {}
        self.habits: dict[Annotator, PersonalHabits] = {}

    def meet(self, annotator: Annotator) -> None:
        """Draw how they use the form. Whoever does not read never skips, and never finds both bad."""
        usual, reads = self._form.habits, annotator.traits.reads
        margin, both_bad, skip = self._habit_rng.normal(0, [usual.grade_sd, usual.both_bad_sd, usual.skip_sd]).tolist()
        self.habits[annotator] = PersonalHabits(
            usual.grade_margin * exp(margin),
            _shifted(usual.both_bad_rate, both_bad) * (reads and self._form.both_bad),
            min(_MOST_SKIPPED, _shifted(usual.skip_rate, skip)) * (reads and self._form.skip),
        )

    def skips(self, vote: Vote) -> bool:
        """Whether they skip the task and cast no such vote. A qualification test cannot be skipped."""
        rate = self.habits[vote.annotator].skip_rate
        return bool(rate) and vote.task.kind != "test" and self._draws_for(vote.task, 0).side < rate

    def complete(self, vote: Vote) -> None:
        """Fill in the rest of the form around the side that they picked."""
        task, annotator = vote.task, vote.annotator
        earlier = self._to_repeat.pop((annotator, task.question), None) if task.earlier else None
        if earlier and vote.basis == "memory":
            vote.grade = earlier.grade
        else:
            draws = self._draws_for(task, 0)
            if self._finds_both_bad(vote, draws.tie):
                vote.winner = "both_bad"
            vote.grade = self._grade(annotator, vote.winner, vote.basis, vote.log_odds, task.draws.vote, draws.pace)
        # A control is keyed on the overall question, and as in a designed campaign its other answers are left out.
        if self._places and task.kind in ("ordinary", "repeat"):
            sides = zip(self._merits_of(task.left), self._merits_of(task.right), strict=True)
            vote.criteria = tuple(self._on_criterion(vote, number, *merits) for number, merits in enumerate(sides, 1))
        if earlier and vote.basis == "memory":
            both = zip(vote.criteria, earlier.criteria, strict=True)
            vote.criteria = tuple(now._replace(winner=MIRRORED[then.winner], grade=then.grade) for now, then in both)
        if task.to_repeat:
            self._to_repeat[annotator, task.question] = vote

    def _draws_for(self, task: Task, question: int) -> Draws:
        return self._draws.at(STREAMS[task.kind] + len(STREAMS) * question, task.slot, task.question.number)

    def _finds_both_bad(self, vote: Vote, draw: float) -> bool:
        rate, (first, second) = self.habits[vote.annotator].both_bad_rate, vote.task.question.pair
        return bool(rate) and draw < _shifted(
            rate, -self._form.habits.both_bad_slope * max(first.quality, second.quality)
        )

    def _grade(self, who: Annotator, winner: str, basis: str, log_odds: float, side_draw: float, noise: float) -> int:
        if winner not in ("left", "right"):
            return 0
        if basis == "toss-up" or not self._cuts:
            return 1
        if not who.traits.reads:
            return 1 + min(len(self._cuts), int(_uniform(noise) * self._form.grades))
        margin = max(abs(log_odds - _logit(side_draw)), _LEAST_CHANCE) / self.habits[who].grade_margin
        return 1 + bisect(self._cuts, log(margin) + self._form.assumptions.grade_noise * noise)

    def _on_criterion(self, vote: Vote, number: int, left: float, right: float) -> Answer:
        who, halo, draws = vote.annotator, self._form.habits.halo, self._draws_for(vote.task, number)
        on_merit = who.traits.position_bias + who.sharpness_at(vote.finished - vote.seconds) * (left - right)
        log_odds = (1 - halo) * on_merit + halo * vote.log_odds
        winner, basis, _ = who.pick(log_odds, vote.task.question.tie_factor, draws)
        return Answer(winner, self._grade(who, winner, basis, log_odds, draws.vote, draws.pace), log_odds, left, right)

    def _merits_of(self, response: Response) -> Sequence[float]:
        """Its true worth on each of the form's criteria."""
        key = response.item, response.prompt
        if key not in self._merits:
            rho, own = _CORRELATION_WITH_QUALITY, self._criterion_rng.normal(size=len(self._places)).tolist()
            # An arena item's own quality is in no criterion, so it is shared out by their weights.
            of_item = response.quality - sum(w * c for w, c in zip(self._weights, response.criteria, strict=False))
            self._merits[key] = [
                rho * response.quality + sqrt(1 - rho**2) * self._world.response_sd * z
                if place is None
                else response.criteria[place] + self._weights[place] * of_item
                for place, z in zip(self._places, own, strict=True)
            ]
        return self._merits[key]


def _logit(chance: float) -> float:
    return log(max(chance, _LEAST_CHANCE) / max(1 - chance, _LEAST_CHANCE))


def _shifted(chance: float, log_odds: float) -> float:
    return chance / (chance + (1 - chance) * exp(-max(-100.0, min(100.0, log_odds))))
