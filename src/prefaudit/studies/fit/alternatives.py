"""Scenarios that fit a pilot as well as the fitted one, with another value in place of one that `fit` assumed.

A fitted scenario has an interval for every estimate. So a value was assumed if it has none and is still what `fit` puts
in, which holds for the files of every release.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from prefaudit.errors import InputError, suggest
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.fit.matching import OWN, SHARED, rematched
from prefaudit.studies.fit.ranges import CORRELATION, LEARNABLE, RANGES, Range
from prefaudit.studies.fit.values import rounded
from prefaudit.text import excerpt
from prefaudit.yaml_file import spelling

_MOST_CORRELATION = 0.9
_SAME_CORRELATION = 0.05
_SHARED_KEYS = {name: f"{section.__name__.lower()}.{name}" for name, section in SHARED.items()}

Moves = dict[str, float]
"""New values by dotted key, in which a group is known by its number."""


def _name(key: str) -> str:
    return key.rpartition(".")[2]


def _for_any_group(key: str) -> str:
    return f"annotators.*.{_name(key)}" if key.startswith("annotators.") else key


def _section(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """Empty for a group that the scenario lacks."""
    section: Any = settings
    for step in key.split(".")[:-1]:
        section = dict(enumerate(section)).get(int(step), {}) if isinstance(section, list) else section[step]
    return section


def _value(settings: dict[str, Any], key: str) -> Any:
    return _section(settings, key).get(_name(key))


def with_known(scenario: Scenario, keys: Iterable[str]) -> Scenario:
    """A value that is given with `--set` or `--vary` is the user's, even if it is the one that `fit` assumed."""
    if not scenario.pilot:
        return scenario
    given = [key for key in map(_spelt, keys) if _for_any_group(key) in RANGES]
    pilot = scenario.pilot.model_copy(update={"known": list(dict.fromkeys([*scenario.pilot.known, *given]))})
    return scenario.model_copy(update={"pilot": pilot})


def _spelt(key: str) -> str:
    """A group's name keeps its own spelling."""
    steps = key.split(".")
    is_group = spelling(steps[0]) == "annotators"
    return ".".join(step if is_group and place == 1 else spelling(step) for place, step in enumerate(steps))


@dataclass(frozen=True, eq=False)
class _Fit:
    """The scenarios under study that came from one pilot. The first stands for them all."""

    scenarios: list[Scenario]
    _moves: dict[tuple[str, float], Moves | None] = field(default_factory=dict)

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        return [scenario.model_dump() for scenario in self.scenarios]

    @cached_property
    def fullest(self) -> dict[str, Any]:
        """With every group, since an arm may lack the last ones."""
        return max(self.settings, key=lambda each: len(each["annotators"]))

    @property
    def intervals(self) -> dict[str, list[float]]:
        return self.fullest["pilot"]["intervals"]

    @cached_property
    def known(self) -> set[str]:
        known, groups = set(), [group["name"] for group in self.fullest["annotators"]]
        for key in {_spelt(key) for each in self.settings for key in each["pilot"]["known"]}:
            if _for_any_group(key) not in RANGES:
                raise InputError(f"pilot.known: '{excerpt(key)}' is not a value that is varied. {suggest(key, RANGES)}")
            group = key.removeprefix("annotators.").rpartition(".")[0]
            places = [place for place, name in enumerate(groups) if group in (name, str(place), "*")]
            if key.startswith("annotators.") and not places:
                raise InputError(f"pilot.known: there is no group '{excerpt(group)}'. {suggest(group, [*groups, '*'])}")
            known |= (
                {f"annotators.{place}.{_name(key)}" for place in places} if key not in RANGES or group == "*" else {key}
            )
        return known

    def is_theirs(self, key: str) -> bool:
        """Declared known, or the very thing in which the scenarios differ."""
        return key in self.known or len({_value(each, key) for each in self.settings if _section(each, key)}) > 1

    def is_estimate(self, key: str) -> bool:
        """And unchanged since. Groups may have been moved, so a group is known by its value."""
        value, kind = _value(self.fullest, key), _for_any_group(key)
        fitted = [ends[1] for other, ends in self.intervals.items() if _for_any_group(other) == kind]
        return value in fitted and not self.is_theirs(key)

    def assumed_keys(self, kind: str) -> list[str]:
        keys = [kind] if "*" not in kind else [kind.replace("*", str(place)) for place in self._groups(kind)]
        return [
            key
            for key in keys
            if not (self.is_theirs(key) or self.is_estimate(key) or {key, kind} & self.intervals.keys())
            and (_value(self.fullest, key) in RANGES[kind].assumed or self._may_be_placement(key))
            # Where lengths were counted, their pull was estimated.
            and not (kind == "world.length.spread" and "annotators.0.length_cue" in self.intervals)
        ]

    def _groups(self, kind: str) -> list[int]:
        """Not those that the user added, which have no interval; nor the first for sharpness, whose unit it sets."""
        return [
            place
            for place in range(_name(kind) == "sharpness", len(self.fullest["annotators"]))
            if (not place or any(key.startswith(f"annotators.{place}.") for key in self.intervals))
            and self._largest(place) > RANGES[kind].needs_a_crowd
        ]

    def _largest(self, place: int) -> int:
        return max(_value(each, f"annotators.{place}.size") or 0 for each in self.settings)

    def _may_be_placement(self, key: str) -> bool:
        """A lean that was seen in one order only is written as measured, but with no interval."""
        if _name(key) != "position_bias":
            return False
        had_a_panel = "annotators.*.spammers" in self.intervals
        return "annotators.*.position_bias_sd" in self.intervals or not had_a_panel

    def telling_values(self, kind: str, value: float) -> set[float]:
        """The ends of the range, and any value within it at which a lead is likely to vanish."""
        if kind != CORRELATION:
            return {0.0} if _name(kind) == "position_bias" and value else {RANGES[kind].least, RANGES[kind].most}
        world, groups = self.fullest["world"], self.fullest["annotators"]
        if not (spread := math.hypot(world["item_sd"] * (world["kind"] == "arena"), world["response_sd"])):
            return set()
        worths = {
            place: group["length_cue"] / group["sharpness"]
            for place, group in enumerate(groups)
            if group["sharpness"] and self._largest(place) and self.is_estimate(f"annotators.{place}.length_cue")
        }
        ranked = sorted(worths, key=worths.__getitem__)
        values = {
            self._without_a_cue(place, worths[place], spread) for place in worths if place in (0, ranked[0], ranked[-1])
        } or {0.0}
        return values | ({RANGES[kind].most} if max(values) < RANGES[kind].most - _SAME_CORRELATION else set())

    def _without_a_cue(self, place: int, worth: float, spread: float) -> float:
        """The correlation at which all of a group's pull towards length is a pull towards quality.

        `worth` is a first guess at the quality that an SD of length brings. The cue falls nearly in line with it.
        """

        def correlation(worth: float) -> float:
            return round(min(_MOST_CORRELATION, max(-_MOST_CORRELATION, worth / math.hypot(spread, worth))), 2)

        cue = _value(self.fullest, key := f"annotators.{place}.length_cue")
        left = (self.moves([CORRELATION], correlation(worth)) or {}).get(key, 0.0)
        return correlation(worth * cue / (cue - left) if abs(left) < abs(cue) / 2 else worth)

    def moves(self, keys: Sequence[str], value: float) -> Moves | None:
        """None if no estimates match the pilot with that value."""
        if (keys[0], value) not in self._moves:
            self._moves[keys[0], value] = self.matched({}, dict.fromkeys(keys, value))
        return self._moves[keys[0], value]

    def matched(self, before: Moves, after: Moves) -> Moves | None:
        """The largest group settles the values that all share, and then each group its own."""
        moves = dict(after)
        for place in range(len(self.fullest["annotators"])):
            keys = {name: f"annotators.{place}.{name}" for name in OWN} | ({} if place else _SHARED_KEYS)
            free = [name for name, key in keys.items() if self.is_estimate(key)]
            was, now = self._numbers(place, before), self._numbers(place, moves)
            if (found := rematched(was, now, free)) is None:
                return None
            moves |= {keys[name]: rounded(value) for name, value in found.items()}
            if self.is_estimate(rest := f"annotators.{place}.rest"):
                # The pilot's days show how many votes a person casts in a day, however that time is divided.
                slowing = now["seconds"] / was["seconds"] * was["shift_hours"] / now["shift_hours"]
                if (1 + was["rest"]) / slowing < 1:
                    return None
                moves[rest] = min(10_000, rounded((1 + was["rest"]) / slowing - 1))
        return {key: value for key, value in moves.items() if value != _value(self.fullest, key)}

    def _numbers(self, place: int, moves: Moves) -> dict[str, float]:
        world, group = self.fullest["world"], f"annotators.{place}."
        numbers = world | world["length"] | self.fullest["annotators"][place]
        numbers |= {"gold_gap": self.fullest["protocol"]["gold_gap"], "is_arena": world["kind"] == "arena"}
        own = {key: value for key, value in moves.items() if key.startswith(group) or _for_any_group(key) == key}
        return numbers | {_name(key): value for key, value in own.items()}

    def moved(self, scenario: Scenario, moves: Moves) -> Scenario:
        """Each interval moves with its estimate, so that `plan` still draws from it."""
        settings = scenario.model_dump()
        intervals = settings["pilot"]["intervals"]
        for key, value in moves.items():
            if _value(settings, key) == (was := _value(self.fullest, key)):
                _section(settings, key)[_name(key)] = value
                for other, (low, middle, high) in intervals.items():
                    if _for_any_group(other) == _for_any_group(key) and middle == was:
                        intervals[other] = [value - (middle - low), value, value + (high - middle)]
        return Scenario.model_validate(settings)


def _is_from(scenario: Scenario, fit: _Fit) -> bool:
    return scenario.pilot is not None and scenario.pilot.intervals == fit.intervals


def _fits(scenarios: Collection[Scenario]) -> list[_Fit]:
    fits: list[_Fit] = []
    for scenario in scenarios:
        if scenario.pilot and scenario.pilot.votes and not any(_is_from(scenario, fit) for fit in fits):
            alike = _Fit([scenario])
            fits.append(_Fit([other for other in scenarios if _is_from(other, alike)]))
    return fits


@dataclass(frozen=True, eq=False)
class AssumedValue:
    """One value that `fit` assumed, in every group and scenario that has it."""

    kind: str
    """Its key in `RANGES`."""
    value: float
    _keys: dict[_Fit, list[str]]

    @property
    def range(self) -> Range:
        return RANGES[self.kind]

    @property
    def key(self) -> str:
        """As `--set` takes it."""
        keys = {key for each in self._keys.values() for key in each}
        return keys.pop() if len(keys) == 1 else self.kind

    @cached_property
    def others(self) -> list[float]:
        """The values to try. One that the pilot rules out is brought nearer to the assumed value."""
        others = set()
        for end in {end for fit in self._keys for end in fit.telling_values(self.kind, self.value)} - {self.value}:
            nearer = (rounded(self.value + (end - self.value) * share) for share in (1, 0.75, 0.5, 0.25))
            others.add(next(filter(self.allows, nearer), self.value))
        return sorted(others - {self.value})

    def allows(self, value: float) -> bool:
        with suppress(ValidationError):  # such as a price at which the budget buys nothing
            return all(
                (moves := fit.moves(keys, value)) is not None and all(fit.moved(each, moves) for each in fit.scenarios)
                for fit, keys in self._keys.items()
            )
        return False

    def moves(self, value: float) -> Moves:
        """With the estimates that move too; those of the first pilot, if there are several."""
        fit, keys = next(iter(self._keys.items()))
        return fit.moves(keys, value) or {}

    def at(self, value: float, scenario: Scenario) -> Scenario:
        """The scenario with that value, still matched to its pilot."""
        for fit, keys in self._keys.items():
            if value != self.value and _is_from(scenario, fit):
                return fit.moved(scenario, fit.moves(keys, value) or {})
        return scenario


def assumed_values(scenarios: Collection[Scenario], trains_a_model: bool) -> list[AssumedValue]:
    """Those that are not the user's own. Any of them may still be out of play: see `in_play`."""
    found: dict[tuple[str, float], dict[_Fit, list[str]]] = {}
    for fit in _fits(scenarios):
        for kind in RANGES:
            for key in fit.assumed_keys(kind):
                found.setdefault((kind, _value(fit.fullest, key)), {}).setdefault(fit, []).append(key)
    return [AssumedValue(*which, keys) for which, keys in found.items() if trains_a_model or which[0] != LEARNABLE]


def in_play(assumed: Sequence[AssumedValue], scenarios: Collection[Scenario]) -> list[AssumedValue]:
    """Those that can change these campaigns: the gap in gold cannot where there is no gold."""
    return [each for each in assumed if any(map(each.range.in_play, scenarios)) and each.others]


def counted_twice(scenarios: Collection[Scenario]) -> list[str]:
    """A caution, where the user has given length a worth and left the cue that was fitted without one."""
    for fit in _fits(scenarios):
        value = _value(fit.fullest, CORRELATION)
        is_set = value and CORRELATION not in fit.intervals and fit.is_estimate("annotators.0.length_cue")
        if is_set and len({_value(each, CORRELATION) for each in fit.settings}) == 1:
            moves = fit.matched({CORRELATION: 0.0}, {})
            settings = " ".join(f"--set {key}={value:g}" for key, value in (moves or {}).items())
            return [
                f"quality_correlation is your {value:g}, but length_cue is still as fitted for 0, so the scenario no "
                "longer matches the pilot on how often the longer response wins. "
                + (f"To match it again, add {settings}." if moves else "No length_cue matches it at that value.")
            ]
    return []
