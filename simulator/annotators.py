"""Simulated annotators at work: how each one judges, and how long it takes.

A vote follows Bradley and Terry's (1952) model, with Davidson's (1970) ties, which are likeliest between equals.
"""

from dataclasses import dataclass, replace
from math import copysign, exp, inf, log
from typing import Literal, NamedTuple

from prefaudit.ranking.davidson import davidson_strengths
from prefaudit.simulator.random_numbers import Draws
from prefaudit.simulator.responses import Pair
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.simulator.tasks import Task
from prefaudit.simulator.traits import DAY, Traits
from prefaudit.votes.log import LEFT_CREDIT

Status = Literal["stayed", "left", "failed the test", "removed for gold", "removed for speed"]
Basis = Literal["judgement", "toss-up", "memory"]
"""A toss-up is a tie, or would have been one had they not had to pick a side."""

_VOTES_TO_HALVE_INEXPERIENCE = 50
MIRRORED = {"left": "right", "right": "left", "tie": "tie", "both_bad": "both_bad"}
_MAX_LOG_ODDS = 100.0


class Answer(NamedTuple):
    """To the question on one criterion, with the truth behind it."""

    winner: str
    grade: int
    log_odds: float
    left_quality: float
    right_quality: float


@dataclass(eq=False, slots=True)
class Vote:
    """A finished task. Its winner and grade answer the overall question."""

    task: Task
    annotator: "Annotator"
    winner: str
    log_odds: float
    """Of choosing left over right."""
    seconds: float
    finished: float
    basis: Basis = "judgement"
    grade: int = 0
    """On a graded scale, from 1 upwards for a side. It is 0 for a tie, and means nothing on another scale."""
    criteria: tuple[Answer, ...] = ()

    @property
    def first_credit(self) -> float:
        """1 if the pair's first response won, 0 if it lost, and a half for a tie."""
        return abs(self.task.swapped - LEFT_CREDIT[self.winner])


class Annotator:
    def __init__(self, traits: Traits, group: Group, scenario: Scenario, joined: float) -> None:
        world, form = scenario.world, scenario.form
        if (factor := form.time_factor) != 1:
            # As under a slower guideline, people give the job the same share of their day.
            traits = replace(traits, seconds=factor * traits.seconds, break_seconds=factor * traits.break_seconds)
        self.traits, self.group, self.joined, self.name = traits, group, joined, traits.name
        self.status: Status = "stayed"
        self.tasks: list[Task] = []
        """Those that they voted on. Their votes point back here, and a cycle of references is slow to free."""
        self.skips = 0
        self._weight_gaps = [own - true for own, true in zip(traits.weights, world.true_weights, strict=True)]
        self._cycle, self._reads = world.cycle, traits.reads
        self._changes = bool(group.fatigue or group.learning or group.drift)
        self._shift, self._seconds_this_shift = 0.0, 0.0

        length_cue = traits.length_cue / world.length.spread
        self._cues = traits.sharpness, traits.taste, length_cue, traits.phrase_cue, traits.position_bias
        self._nu, self._ties_kept, self._guessing = 2 * traits.tie_rate / (1 - traits.tie_rate), 1.0, 0.0
        if guideline := scenario.guideline:
            degrees = {"forbid": 1.0, "discourage": guideline.assumptions.follows_ties}
            self._ties_kept = 1 - degrees.get(guideline.ties, 0.0)
            self._guessing = guideline.assumptions.forced_guessing
        if form.scale % 2 == 0:
            self._ties_kept, self._guessing = 0.0, form.assumptions.forced_guessing
        for_length, for_difficulty = (group.length_time, group.difficulty_time) if traits.reads else (0.0, 0.0)
        usual = log(traits.seconds) - for_length * log(world.length.median) - for_difficulty / 2
        self._log_seconds = usual, group.seconds_sd, for_length, for_difficulty

    @property
    def was_dismissed(self) -> bool:
        """By the qualification test or a firing rule."""
        return self.status not in ("stayed", "left")

    def until_shift(self, now: float) -> float:
        into_day = self._into_day(now)
        return 0.0 if into_day <= 3600 * self.group.shift_hours else DAY - into_day + 1e-6

    def free_until(self, now: float) -> float:
        """The end of the shift that they are in, or of their stay."""
        hours = self.group.shift_hours
        return min(now + 3600 * hours - self._into_day(now) if hours < 24 else inf, self.joined + self.traits.stays)

    def _into_day(self, now: float) -> float:
        return (now - self.traits.shift_starts + 1e-6) % DAY

    def has_left(self, now: float) -> bool:
        return now >= self.joined + self.traits.stays

    def judge(self, task: Task, now: float) -> Vote:
        """The vote that they would cast if they began now."""
        question, draws = task.question, task.draws
        quality, style, length, phrase = question.gaps
        sharpness, taste, length_cue, phrase_cue, position_bias = self._cues
        if self._weight_gaps or self._cycle:
            quality += self._own_view(question.pair)
        if self._changes:
            sharpness *= self._sharpness_left(now)
            taste += self._reads * self.group.drift * (now - self.joined) / DAY
        for_first = sharpness * quality + taste * style + length_cue * length + phrase_cue * phrase
        log_odds = position_bias - for_first if task.swapped else position_bias + for_first

        winner, basis, closeness = self.pick(log_odds, question.tie_factor, draws)
        usual, spread, for_length, for_difficulty = self._log_seconds
        seconds = exp(usual + spread * draws.pace + for_length * question.log_length + for_difficulty * closeness)
        # On a repeat the sides are swapped, so remembering the earlier answer means giving its mirror image.
        if task.earlier and self._reads and draws.memory < self.group.memory * 0.5 ** ((now - task.earlier[1]) / DAY):
            winner, basis = MIRRORED[task.earlier[0]], "memory"
        return Vote(task, self, winner, log_odds, seconds, now + seconds, basis)

    def pick(self, log_odds: float, tie_factor: float, draws: Draws) -> tuple[str, Basis, float]:
        """The winner, how they came to it, and how close the pair is to them, from 0 to 1."""
        if not -_MAX_LOG_ODDS < log_odds < _MAX_LOG_ODDS:
            log_odds = copysign(_MAX_LOG_ODDS, log_odds)
        left, nu = exp(log_odds / 2.0), self._nu * tie_factor
        right, total = davidson_strengths(left, nu)
        # `chance` is that of left, given that they pick a side.
        chance, tie_chance = left / (left + right), nu / total
        closeness = 4.0 * chance * (1.0 - chance)
        if draws.tie >= tie_chance:
            return "left" if draws.vote < chance else "right", "judgement", closeness
        if draws.tie < tie_chance * self._ties_kept:
            return "tie", "toss-up", closeness
        # Someone who would have tied, but for the guideline or the form, may guess. Only their side habit then counts.
        if draws.guess < self._guessing:
            chance = 1 / (1 + exp(-self.traits.position_bias))
        return "left" if draws.vote < chance else "right", "toss-up", closeness

    def sharpness_at(self, now: float) -> float:
        return self.traits.sharpness * (self._sharpness_left(now) if self._changes else 1.0)

    def cast(self, vote: Vote) -> None:
        self.tasks.append(vote.task)
        self._seconds_this_shift += vote.seconds

    def _own_view(self, pair: Pair) -> float:
        """What their weights on the criteria, and a cycle, add to the true gap."""
        first, second = pair
        gap = sum(
            [weight * (a - b) for weight, a, b in zip(self._weight_gaps, first.criteria, second.criteria, strict=False)]
        )
        if first.cycle_class is not None and second.cycle_class is not None:
            gap += self._cycle * (0, 1, -1)[(second.cycle_class - first.cycle_class) % 3]
        return gap

    def _sharpness_left(self, now: float) -> float:
        """The share of their sharpness that inexperience and fatigue leave."""
        shift = (now - self.traits.shift_starts + 1e-6) // DAY
        if shift != self._shift:
            self._shift, self._seconds_this_shift = shift, 0.0
        inexperience = self.group.learning * 0.5 ** (len(self.tasks) / _VOTES_TO_HALVE_INEXPERIENCE)
        return (1 - inexperience) * (1 - self.group.fatigue) ** (self._seconds_this_shift / 3600)
