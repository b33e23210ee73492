"""Simulated annotators at work: how each one judges, and how long it takes."""

import math
from typing import Literal, NamedTuple

from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.simulator.tasks import Task
from prefaudit.simulator.traits import DAY, Traits

Status = Literal["stayed", "left", "failed the test", "removed for gold", "removed for speed"]

_VOTES_TO_HALVE_INEXPERIENCE = 50
_MIRRORED = {"left": "right", "right": "left", "tie": "tie"}


class Vote(NamedTuple):
    task: Task
    annotator: "Annotator"
    winner: str
    log_odds: float
    """Of choosing left over right."""
    seconds: float
    finished: float

    def credit(self, response: Response) -> float:
        """1 if that response won, 0 if it lost, and a half for a tie."""
        return 0.5 if self.winner == "tie" else float((self.winner == "left") == (response is self.task.left))


class Annotator:
    def __init__(self, traits: Traits, group: Group, scenario: Scenario, joined: float) -> None:
        self.traits, self.group, self.joined = traits, group, joined
        self.status: Status = "stayed"
        self.votes: list[Vote] = []
        self._cycle, self._length = scenario.world.cycle, scenario.world.length
        objective = scenario.world.objective.direction if scenario.world.objective else ()
        self._slant = [own - true for own, true in zip(traits.weights, objective, strict=True)]
        self._ties_broken = self._guessing = 0.0
        if guideline := scenario.guideline:
            degrees = {"forbid": 1.0, "discourage": guideline.assumptions.follows_ties}
            self._ties_broken = degrees.get(guideline.ties, 0.0)
            self._guessing = guideline.assumptions.forced_guessing
        self._shift, self._seconds_this_shift = 0.0, 0.0

    def until_shift(self, now: float) -> float:
        into_day = (now - self.traits.shift_starts + 1e-6) % DAY
        return 0.0 if into_day <= 3600 * self.group.shift_hours else DAY - into_day + 1e-6

    def has_left(self, now: float) -> bool:
        return now >= self.joined + self.traits.stays

    def judge(self, task: Task, now: float) -> Vote:
        """The vote that they would cast if they began now."""
        log_odds = self._log_odds(task.left, task.right, now)
        seconds = self._seconds(task, log_odds)
        earlier = task.earlier
        if earlier and self.traits.reads and task.luck.memory < self.group.memory * 0.5 ** ((now - earlier[1]) / DAY):
            return Vote(task, self, _MIRRORED[earlier[0]], log_odds, seconds, now + seconds)
        return Vote(task, self, self._winner(task, log_odds), log_odds, seconds, now + seconds)

    def cast(self, vote: Vote) -> None:
        self.votes.append(vote)
        self._seconds_this_shift += vote.seconds

    def _log_odds(self, left: Response, right: Response, now: float) -> float:
        traits = self.traits
        gap = left.quality - right.quality
        if self._slant:
            gap += sum(
                [slant * (a - b) for slant, a, b in zip(self._slant, left.criteria, right.criteria, strict=True)]
            )
        if self._cycle and left.suit is not None and right.suit is not None:
            gap += self._cycle * (0, 1, -1)[(right.suit - left.suit) % 3]
        taste = traits.taste + traits.reads * self.group.drift * (now - self.joined) / DAY
        return (
            traits.sharpness * self._form(now) * gap
            + taste * (left.style - right.style)
            + traits.length_cue * math.log(left.length / right.length) / self._length.spread
            + traits.position_bias
        )

    def _form(self, now: float) -> float:
        """The share of their sharpness that inexperience and fatigue leave."""
        shift = (now - self.traits.shift_starts + 1e-6) // DAY
        if shift != self._shift:
            self._shift, self._seconds_this_shift = shift, 0.0
        inexperience = self.group.learning * 0.5 ** (len(self.votes) / _VOTES_TO_HALVE_INEXPERIENCE)
        return (1 - inexperience) * (1 - self.group.fatigue) ** (self._seconds_this_shift / 3600)

    def _winner(self, task: Task, log_odds: float) -> str:
        """Davidson's model: ties are likeliest between equally liked responses."""
        luck, traits = task.luck, self.traits
        left = math.exp(max(-50.0, min(50.0, log_odds / 2)))
        tie, right = 2 * traits.tie_rate / (1 - traits.tie_rate), 1 / left
        tie_chance = tie / (left + right + tie)
        if luck.tie < tie_chance * (1 - self._ties_broken):
            return "tie"
        if luck.tie < tie_chance and luck.guess < self._guessing:
            left, right = math.exp(traits.position_bias), 1.0
        return "left" if luck.vote * (left + right) < left else "right"

    def _seconds(self, task: Task, log_odds: float) -> float:
        group = self.group
        log_factor = group.seconds_sd * task.luck.pace
        if self.traits.reads:
            closeness = 1 - math.tanh(log_odds / 2) ** 2
            length = math.sqrt(task.left.length * task.right.length) / self._length.median
            log_factor += group.length_time * math.log(length) + group.difficulty_time * (closeness - 0.5)
        return self.traits.seconds * math.exp(log_factor)
