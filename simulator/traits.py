"""What each annotator is like: drawn from their group, then changed by the guideline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from prefaudit.simulator.schema import Effects, Group, Guideline, World

DAY = 86_400.0
CONDUCTS = ("spammer", "side-clicker", "contrarian", "honest")
SIDE_CLICKERS_SHARE = 0.9
_SPAMMER_SPEED = 5.0
_MOST_TIE_ODDS = 1e12
_ENCOURAGED_TIE_RATE = 0.7
_LENGTH_DIRECTIONS = {"ignore": 0, "prefer_longer": 1, "prefer_shorter": -1}


@dataclass(frozen=True)
class Traits:
    name: str
    group: str
    conduct: str
    sharpness: float
    taste: float
    position_bias: float
    length_cue: float
    phrase_cue: float
    tie_rate: float
    weights: tuple[float, ...]
    """On the criteria, with length 1. Empty where quality is one scale."""
    seconds: float
    break_seconds: float
    shift_starts: float
    stays: float
    """Seconds before they leave."""

    @property
    def reads(self) -> bool:
        return self.conduct in ("honest", "contrarian")


def recruits(group: Group, world: World, guideline: Guideline | None, rng: np.random.Generator) -> Iterator[Traits]:
    """The group's first members, and then newcomers without end."""
    shares = np.cumsum([group.spammers, group.side_clickers, group.contrarians])
    (habit_rng,) = rng.spawn(1)
    for number in count(1):
        chance = rng.random()
        # The first members have the stated shares as nearly as whole people can; newcomers have them on average.
        place = (number - 0.5) / group.size if number <= group.size else chance
        conduct = CONDUCTS[np.searchsorted(shares, place, side="right")]
        traits = _drawn(group, world, number, conduct, rng, habit_rng)
        yield _following(traits, guideline, world) if guideline and traits.reads else traits


def _drawn(
    group: Group, world: World, number: int, conduct: str, rng: np.random.Generator, habit_rng: np.random.Generator
) -> Traits:
    sharpness_factor, tie_habit, pace = np.exp(
        habit_rng.normal(0, [group.sharpness_sd, group.tie_sd, group.pace_sd])
    ).tolist()
    tie_odds = min(_MOST_TIE_ODDS, tie_habit * group.tie_rate / (1 - group.tie_rate))
    taste, position, length, workload, *weight_noise = rng.normal(size=4 + len(world.criteria)).tolist()
    shift_starts, stays = DAY * rng.random(), DAY * rng.exponential()
    own = group.weights or world.objective
    means = own.direction(world.criteria) if own else ()
    weights = [mean + group.weights_sd * z for mean, z in zip(means, weight_noise, strict=False)]
    traits = Traits(
        name=f"{group.name}-{number:0{len(str(group.size))}}",
        group=group.name,
        conduct=conduct,
        sharpness=sharpness_factor * (-group.sharpness if conduct == "contrarian" else group.sharpness),
        taste=group.taste + group.taste_sd * taste,
        position_bias=group.position_bias + group.position_bias_sd * position,
        length_cue=group.length_cue + group.length_cue_sd * length,
        phrase_cue=group.phrase_cue,
        tie_rate=tie_odds / (1 + tie_odds) if group.tie_sd else group.tie_rate,
        weights=_direction(weights),
        seconds=pace * group.seconds,
        break_seconds=group.rest * group.seconds * math.exp(group.workload_sd * workload),
        shift_starts=shift_starts,
        stays=stays * group.stay_days if group.stay_days else math.inf,
    )
    if traits.reads:
        return traits
    side = math.log(SIDE_CLICKERS_SHARE / (1 - SIDE_CLICKERS_SHARE)) if conduct == "side-clicker" else 0.0
    seconds = traits.seconds / _SPAMMER_SPEED
    return replace(
        traits,
        sharpness=0.0,
        taste=0.0,
        position_bias=side,
        length_cue=0.0,
        phrase_cue=0.0,
        tie_rate=0.0,
        seconds=seconds,
    )


def _following(traits: Traits, guideline: Guideline, world: World) -> Traits:
    assumed, usual_seconds = guideline.assumptions, traits.seconds
    if guideline.priority:
        ranked = {criterion: 0.5**rank for rank, criterion in enumerate(guideline.priority)}
        asked = _direction([ranked.get(criterion, 0.0) for criterion in world.criteria])
        weights = [_moved(own, to, assumed.follows_priority) for own, to in zip(traits.weights, asked, strict=True)]
        traits = replace(traits, weights=_direction(weights), seconds=traits.seconds + assumed.extra_seconds)
    if guideline.length != "unspecified":
        cue = _LENGTH_DIRECTIONS[guideline.length] * assumed.length_pull
        traits = replace(traits, length_cue=_moved(traits.length_cue, cue, assumed.follows_length))
    if guideline.ties == "encourage":
        rate = max(traits.tie_rate, _ENCOURAGED_TIE_RATE)
        traits = replace(traits, tie_rate=_moved(traits.tie_rate, rate, assumed.follows_ties))
    if guideline.rationale:
        sharpness = traits.sharpness * (1 + assumed.rationale_gain)
        traits = replace(traits, sharpness=sharpness, seconds=traits.seconds + assumed.rationale_seconds)
    traits = _with_effects(traits, guideline.effects)
    # People give the job the same share of their day, so a slower guideline yields fewer votes a day.
    return replace(traits, break_seconds=traits.break_seconds * traits.seconds / usual_seconds)


def _with_effects(traits: Traits, effects: Effects) -> Traits:
    tie_odds = min(_MOST_TIE_ODDS, effects.tie_odds * traits.tie_rate / (1 - traits.tie_rate))
    return replace(
        traits,
        sharpness=traits.sharpness * effects.sharpness,
        position_bias=traits.position_bias + effects.position_bias,
        length_cue=traits.length_cue + effects.length_cue,
        tie_rate=traits.tie_rate if effects.tie_odds == 1 else tie_odds / (1 + tie_odds),
        seconds=traits.seconds * effects.seconds,
    )


def _moved(own: float, asked: float, degree: float) -> float:
    return own + degree * (asked - own)


def _direction(weights: Sequence[float]) -> tuple[float, ...]:
    size = math.hypot(*weights) or 1.0
    return tuple(weight / size for weight in weights)
