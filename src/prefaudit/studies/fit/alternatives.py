"""Scenarios that fit a pilot as well as the fitted one, with another value in place of one that `fit` assumed."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import ValidationError

from prefaudit.numerals import EXACT, plain
from prefaudit.simulator.schema import Group, Scenario
from prefaudit.simulator.schema.section import limits
from prefaudit.studies.fit.matching import OWN, SHARED, rematched
from prefaudit.studies.fit.origins import Origins, kind_of, name_of, section_of
from prefaudit.studies.fit.ranges import CORRELATION, LEARNABLE, OBJECTIVE, RANGES, Range
from prefaudit.studies.fit.values import rounded
from prefaudit.text import listed

_MOST_CORRELATION = 0.9
_SAME_CORRELATION = 0.05
_SHARED_KEYS = {name: f"{section.__name__.lower()}.{name}" for name, section in SHARED.items()}
_WRITTEN_IN_SEVERAL_WAYS = (OBJECTIVE, "world.response_sd", "annotators.*.position_bias")

Moves = dict[str, float]
"""New values by dotted key."""


@dataclass(frozen=True, eq=False)
class AssumedValue:
    """One value that `fit` assumed, in every group and scenario that has it."""

    kind: str
    """Its key in `RANGES`."""
    value: float
    _keys: dict[Origins, list[str]]
    _found: dict[tuple[Origins, float], Moves | None] = field(default_factory=dict)

    @property
    def range(self) -> Range:
        return RANGES[self.kind]

    @property
    def key(self) -> str:
        """As `--set` takes it."""
        keys = {key for each in self._keys.values() for key in each}
        return keys.pop() if len(keys) == 1 else self.kind

    @property
    def remedy(self) -> str:
        return self.range.remedy

    @property
    def how_to_give(self) -> str:
        return f"give it with --set {self.key}=VALUE"

    @cached_property
    def others(self) -> list[float]:
        """The values to try. One that the pilot rules out is brought nearer to the assumed value."""
        others = set()
        for end in {end for origins in self._keys for end in self._ends(origins)} - {self.value}:
            nearer = (rounded(self.value + (end - self.value) * share) for share in (1, 0.75, 0.5, 0.25))
            others.add(next(filter(self.allows, nearer), self.value))
        return sorted(others - {self.value})

    def _ends(self, origins: Origins) -> set[float]:
        least, most = self.range.least, self.range.most
        if self.kind == CORRELATION:
            return _telling_correlations(origins)
        if self.kind == OBJECTIVE:
            return {least * self.value, most * max(map(abs, origins.section(OBJECTIVE).values()))}
        return {0.0} if name_of(self.kind) == "position_bias" and self.value else {least, most}

    def allows(self, value: float) -> bool:
        with suppress(ValidationError):  # such as a price at which the budget buys nothing
            return all(
                self._moves(origins, value) is not None and all(self.at(value, each) for each in origins.scenarios)
                for origins in self._keys
            )
        return False

    def moves(self, value: float) -> Moves:
        """With the estimates that move too; those of the first pilot, if there are several."""
        return self._moves(next(iter(self._keys)), value) or {}

    def _moves(self, origins: Origins, value: float) -> Moves | None:
        if (origins, value) not in self._found:
            self._found[origins, value] = _matched(origins, {}, dict.fromkeys(self._keys[origins], value))
        return self._found[origins, value]

    def at(self, value: float, scenario: Scenario) -> Scenario:
        """The scenario with that value, still matched to its pilot."""
        for origins in self._keys:
            if value != self.value and origins.covers(scenario):
                return _moved(origins, scenario, self._moves(origins, value) or {})
        return scenario


def assumed_values(scenarios: Collection[Scenario], trains_a_model: bool) -> list[AssumedValue]:
    """Those that are not the user's own. Any of them may still be out of play: see `in_play`."""
    found: dict[tuple[str, float, str], dict[Origins, list[str]]] = {}
    for origins in Origins.of(scenarios):
        for kind in (kind for kind in RANGES if trains_a_model or kind != LEARNABLE):
            for key in origins.assumed(kind):
                found.setdefault((kind, origins.value(key), name_of(key)), {}).setdefault(origins, []).append(key)
    return [AssumedValue(kind, value, keys) for (kind, value, _), keys in found.items()]


def in_play(assumed: Sequence[AssumedValue], scenarios: Collection[Scenario]) -> list[AssumedValue]:
    """Those that can change these campaigns: the gap in gold cannot where there is no gold."""
    return [each for each in assumed if any(map(each.range.in_play, scenarios)) and each.others]


def mismatches(scenarios: Collection[Scenario]) -> list[str]:
    """A caution where the user has replaced an assumed value, and left the estimates that were fitted to suit it."""
    notes = []
    for origins in Origins.of(scenarios):
        written = {
            key: RANGES[kind].assumed[0]
            for kind in RANGES
            if kind not in _WRITTEN_IN_SEVERAL_WAYS and not RANGES[kind].is_about_time
            for key in origins.unmeasured(kind)
            if origins.value(key) not in (None, *RANGES[kind].assumed) and not origins.is_compared(key)
        }
        written = {key: value for key, value in written.items() if _matched(origins, {key: value}, {}) != {}}
        moves = _matched(origins, written, {}) if written and _has_its_estimates(origins) else {}
        beyond = [
            key
            for key, value in (moves or {}).items()
            if (ends := origins.interval(key)) and not ends[0] <= value <= ends[2]
        ]
        if moves is None or beyond:
            settings = " ".join(f"--set {key}={plain(value, EXACT)}" for key, value in (moves or {}).items())
            notes.append(
                f"You changed {listed(list(dict.fromkeys(map(name_of, written))))}, but the estimates are still those "
                "that suit what fit assumed, so the scenario no longer matches the pilot. "
                + (f"To match it again, add {settings}" if moves else "No estimates match it with your values.")
            )
    return notes


def _has_its_estimates(origins: Origins) -> bool:
    """Once the user has changed one of those that would move, the match is in their hands."""
    keys = [*_SHARED_KEYS.values(), *(f"annotators.0.{name}" for name in OWN)]
    return all(origins.interval(key) for key in keys if {key, kind_of(key)} & origins.intervals.keys())


def _telling_correlations(origins: Origins) -> set[float]:
    """Where a group's pull towards length is wholly a pull towards quality, so that nothing is gained by curing it."""
    world, most = origins.section("world.*"), RANGES[CORRELATION].most
    if not (spread := math.hypot(world["item_sd"] * (world["kind"] == "arena"), world["response_sd"])):
        return set()
    # A first guess at the quality that an SD of length would then bring.
    worths = {
        cue: origins.value(cue) / sharpness
        for place in range(len(origins.groups))
        if origins.size(place)
        and origins.interval(cue := f"annotators.{place}.length_cue")
        and (sharpness := origins.value(f"annotators.{place}.sharpness"))
    }

    def correlation(worth: float) -> float:
        return round(min(_MOST_CORRELATION, max(-_MOST_CORRELATION, worth / math.hypot(spread, worth))), 2)

    values, ranked = set(), sorted(worths, key=worths.__getitem__)
    for key in {*list(worths)[:1], *ranked[:1], *ranked[-1:]}:
        # The cue falls nearly in line with the worth, so one secant step finds its zero.
        was, left = (
            origins.value(key),
            (_matched(origins, {}, {CORRELATION: correlation(worths[key])}) or {}).get(key, 0.0),
        )
        values.add(correlation(worths[key] * (was / (was - left) if abs(left) < abs(was) / 2 else 1)))
    return values | ({most} if max(values, default=0) < most - _SAME_CORRELATION else set())


def _matched(origins: Origins, before: Moves, after: Moves) -> Moves | None:
    """`after`, with the estimates that give it the statistics of `before`. None if there are none.

    The first group, which is the largest, settles the values that all share, and then each group its own.
    """
    moves = dict(after)
    for place in range(len(origins.groups)):
        keys = {name: f"annotators.{place}.{name}" for name in OWN} | ({} if place else _SHARED_KEYS)
        was, now = _numbers(origins, place, before), _numbers(origins, place, moves)
        if (found := rematched(was, now, [name for name, key in keys.items() if origins.interval(key)])) is None:
            return None
        moves |= {keys[name]: rounded(value) for name, value in found.items()}
        slowing = now["seconds"] / was["seconds"] * was["shift_hours"] / now["shift_hours"]
        if slowing != 1 and origins.interval(key := f"annotators.{place}.rest"):
            # The pilot's days show how many votes a person casts in a day, however that time is divided.
            if (rest := (1 + was["rest"]) / slowing - 1) < 0:
                return None
            moves[key] = min(limits(Group, "rest")[1], rounded(rest))
    return {key: value for key, value in moves.items() if value != origins.value(key)}


def _numbers(origins: Origins, place: int, moves: Moves) -> dict[str, float]:
    numbers: dict[str, float] = {}
    for section in ("world", "world.length", "protocol", f"annotators.{place}"):
        numbers |= origins.section(f"{section}.*")
        numbers |= {name_of(key): value for key, value in moves.items() if key.rpartition(".")[0] == section}
    return numbers | {"is_arena": origins.value("world.kind") == "arena"}


def _moved(origins: Origins, scenario: Scenario, moves: Moves) -> Scenario:
    """Each interval moves with its estimate, so that `plan` still draws from it."""
    settings = scenario.model_dump()
    intervals, aligned = settings["pilot"]["intervals"], origins.aligned(settings)
    for key, value in moves.items():
        section = section_of(aligned, key)
        if section.get(name_of(key)) == (was := origins.value(key)):
            section[name_of(key)] = value
            for other, (low, middle, high) in intervals.items():
                if kind_of(other) == kind_of(key) and middle == was:
                    intervals[other] = [value - (middle - low), value, value + (high - middle)]
    return Scenario.model_validate(settings)
