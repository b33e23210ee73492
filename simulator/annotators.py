"""Simulated annotators: how each one judges, and how long it takes."""

import math
from dataclasses import dataclass

import numpy as np

from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import Group, World

_SPAMMER_SPEED = 5.0
_NINE_IN_TEN = math.log(9)
_TIME_SPREAD = 0.5
_BREAK_IN_VOTES = 3.0


@dataclass(frozen=True)
class Traits:
    name: str
    group: str
    conduct: str
    """`honest`, `spammer`, `side-clicker` or `contrarian`."""
    sharpness: float
    taste: float
    position_bias: float
    length_cue: float
    tie_rate: float
    seconds: float
    break_seconds: float


@dataclass(frozen=True, eq=False)
class Annotator:
    traits: Traits
    world: World
    rng: np.random.Generator

    def log_odds(self, left: Response, right: Response) -> float:
        """Of choosing left over right."""
        traits = self.traits
        return (
            traits.sharpness * (left.quality - right.quality + self.world.cycle * _edge(left, right))
            + traits.taste * (left.style - right.style)
            + traits.length_cue * math.log(left.length / right.length) / self.world.length.spread
            + traits.position_bias
        )

    def vote(self, log_odds: float) -> str:
        """Davidson's model: ties are likeliest between equally liked responses."""
        half = max(-50.0, min(50.0, log_odds / 2))
        left, right, tie = math.exp(half), math.exp(-half), 2 * self.traits.tie_rate / (1 - self.traits.tie_rate)
        draw = self.rng.random() * (left + right + tie)
        return "left" if draw < left else "right" if draw < left + right else "tie"

    def working_time(self) -> float:
        return self.traits.seconds * self.rng.lognormal(0, _TIME_SPREAD)

    def break_time(self) -> float:
        return self.rng.exponential(self.traits.break_seconds)


def _edge(left: Response, right: Response) -> int:
    return 0 if left.suit is None or right.suit is None else (0, 1, -1)[(right.suit - left.suit) % 3]


def hire(groups: list[Group], world: World, rng: np.random.Generator) -> list[Annotator]:
    return [
        Annotator(_draw_traits(group, number, rng), world, rng)
        for group in groups
        for number in range(1, group.size + 1)
    ]


def _draw_traits(group: Group, number: int, rng: np.random.Generator) -> Traits:
    taste, position, length, workload = rng.normal(size=4).tolist()
    name = f"{group.name}-{number:0{len(str(group.size))}}"
    break_seconds = _BREAK_IN_VOTES * group.seconds * math.exp(group.workload_sd * workload)
    ends = np.round(np.cumsum([group.spammers, group.side_clickers, group.contrarians]) * group.size)
    conduct = ("spammer", "side-clicker", "contrarian", "honest")[np.searchsorted(ends, number)]
    if conduct in ("spammer", "side-clicker"):
        side = _NINE_IN_TEN if conduct == "side-clicker" else 0.0
        return Traits(
            name, group.name, conduct, 0.0, 0.0, side, 0.0, 0.0, group.seconds / _SPAMMER_SPEED, break_seconds
        )
    return Traits(
        name=name,
        group=group.name,
        conduct=conduct,
        sharpness=-group.sharpness if conduct == "contrarian" else group.sharpness,
        taste=group.taste + group.taste_sd * taste,
        position_bias=group.position_bias + group.position_bias_sd * position,
        length_cue=group.length_cue + group.length_cue_sd * length,
        tie_rate=group.tie_rate,
        seconds=group.seconds,
        break_seconds=break_seconds,
    )
