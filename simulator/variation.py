"""Scenarios that a pilot cannot tell from the one that was fitted to it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.campaign import stream
from prefaudit.simulator.schema import Group, Scenario, Weights
from prefaudit.simulator.schema.criteria import MOST_WEIGHT
from prefaudit.simulator.schema.section import Section, limits
from prefaudit.stats.estimate import Z_95
from prefaudit.text import excerpt

_SHARES_OF_A_GROUP = ("spammers", "side_clickers")
_MOST_CARELESS = 0.45


def uncertain_values(scenario: Scenario) -> dict[str, list[float]]:
    """The pilot's intervals, without those of values that have since been changed or removed."""
    settings = scenario.model_dump()
    return {
        key: interval
        for key, interval in _intervals(scenario).items()
        if any(section[name] == interval[1] for section, name, _ in _places(scenario, settings, key))
    }


def varied(scenario: Scenario) -> Scenario:
    """The scenario with each uncertain value drawn anew, independently and as its seed decides.

    The distribution is a split normal: each side of the estimate has the SD that matches that end of its interval.
    """
    if not scenario.pilot and not _intervals(scenario):
        return scenario
    settings, intervals = scenario.model_dump(), _intervals(scenario)
    deviates = stream(scenario, "pilot").normal(size=len(intervals)) / Z_95
    for (key, (low, value, high)), z in zip(intervals.items(), deviates.tolist(), strict=True):
        for section, name, model in _places(scenario, settings, key):
            if section[name] == value:
                least, most = (-MOST_WEIGHT, MOST_WEIGHT) if isinstance(model, Weights) else limits(type(model), name)
                is_careless = isinstance(model, Group) and name in _SHARES_OF_A_GROUP
                most = max(value, _MOST_CARELESS) if is_careless else most
                section[name] = float(np.clip(value + z * (high - value if z > 0 else value - low), least, most))
    return Scenario.model_validate(settings | {"pilot": None})


def _intervals(scenario: Scenario) -> dict[str, list[float]]:
    measured = scenario.guideline.pilot if scenario.guideline else None
    own = scenario.pilot.intervals if scenario.pilot else {}
    return own | {f"guideline.{key}": ends for key, ends in (measured.intervals if measured else {}).items()}


def _places(model: Any, settings: Any, key: str, whole: str = "") -> Iterator[tuple[dict[str, Any], str, Section]]:
    """Each section that the dotted key reaches: as a dictionary, the key's last part, and as a model."""
    step, _, rest = key.partition(".")
    if isinstance(model, list):
        # Groups may have been added or moved, so a group is known by its value and not by its number.
        for place in range(len(model)):
            yield from _places(model[place], settings[place], rest, whole or key)
    elif rest and isinstance(model, Section) and step in settings:
        yield from _places(getattr(model, step), settings[step], rest, whole or key)
    elif isinstance(model, Section) and isinstance(settings.get(key), float):
        yield settings, key, model
    elif not (whole or key).endswith(f".weights.{key}"):  # a group may have no weights, or none on this criterion
        raise InputError(f"pilot.intervals: '{excerpt(whole or key)}' is not a key that holds a measured number.")
