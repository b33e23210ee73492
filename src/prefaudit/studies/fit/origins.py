"""Reading back from fitted scenarios which values were estimated, which were assumed, and which are the user's.

A fitted scenario has an interval for every estimate. So a value was assumed if it has none and is still what `fit` puts
in, which holds for the files of every release.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prefaudit.errors import InputError, suggest
from prefaudit.simulator.schema import Pilot, Scenario
from prefaudit.studies.fit.ranges import FORM_RANGES, OBJECTIVE, RANGES
from prefaudit.studies.fit.settings import BY_GROUP
from prefaudit.text import excerpt
from prefaudit.yaml_file import spelling

Settings = dict[str, Any]


def name_of(key: str) -> str:
    return key.rpartition(".")[2]


def kind_of(key: str) -> str:
    """The key with `*` for its group or its criterion."""
    if key.startswith(OBJECTIVE.removesuffix("*")):
        return OBJECTIVE
    return f"annotators.*.{key.split('.', 2)[-1]}" if key.startswith("annotators.") else key


def section_of(settings: Settings, key: str) -> Settings:
    """Empty for a section that the scenario lacks."""
    section: Any = settings
    for step in key.split(".")[:-1]:
        section = section[int(step) if isinstance(section, list) else step] or {}
    return section


def with_known(scenario: Scenario, keys: Iterable[str]) -> Scenario:
    """A value that is given with `--set` or `--vary` is the user's, even if it is the one that `fit` assumed."""
    varied = FORM_RANGES | (RANGES if scenario.pilot else {})
    if not (given := [key for key in map(_spelt, keys) if kind_of(key) in varied]):
        return scenario
    pilot = scenario.pilot or Pilot()
    known = list(dict.fromkeys([*pilot.known, *given]))
    return scenario.model_copy(update={"pilot": pilot.model_copy(update={"known": known})})


def _spelt(key: str) -> str:
    """A group's name keeps its own spelling."""
    steps = key.split(".")
    is_group = spelling(steps[0]) == "annotators"
    return ".".join(step if is_group and place == 1 else spelling(step) for place, step in enumerate(steps))


@dataclass(frozen=True, eq=False)
class Origins:
    """Of the values in scenarios that came from one pilot. A key numbers its group by its place in `groups`."""

    scenarios: list[Scenario]
    intervals: dict[str, list[float]]

    @classmethod
    def of(cls, scenarios: Collection[Scenario]) -> list["Origins"]:
        """One for each pilot."""
        found: dict[str, Origins] = {}
        for scenario in scenarios:
            if (pilot := scenario.pilot) and pilot.votes:
                found.setdefault(str(pilot.intervals), cls([], pilot.intervals)).scenarios.append(scenario)
        return list(found.values())

    def covers(self, scenario: Scenario) -> bool:
        return scenario.pilot is not None and scenario.pilot.intervals == self.intervals

    @cached_property
    def groups(self) -> list[str]:
        fullest_first = sorted(self.scenarios, key=lambda scenario: -len(scenario.annotators))
        return list(dict.fromkeys(group.name for scenario in fullest_first for group in scenario.annotators))

    def aligned(self, settings: Settings) -> Settings:
        """A view of the same sections with the groups in their common places, since an arm may have dropped one."""
        by_name = {group["name"]: group for group in settings["annotators"]}
        return settings | {"annotators": [by_name.get(name) for name in self.groups]}

    @cached_property
    def _settings(self) -> list[Settings]:
        return [self.aligned(scenario.model_dump()) for scenario in self.scenarios]

    def section(self, key: str) -> Settings:
        """From the first scenario that has it."""
        return next(filter(None, (section_of(each, key) for each in self._settings)), {})

    def value(self, key: str) -> Any:
        return self.section(key).get(name_of(key))

    def _values(self, key: str) -> set[Any]:
        return {section.get(name_of(key)) for each in self._settings if (section := section_of(each, key))}

    def size(self, place: int) -> int:
        return int(max(self._values(f"annotators.{place}.size")))

    @cached_property
    def _known(self) -> set[str]:
        return {
            key
            for scenario in self.scenarios
            for given in (scenario.pilot.known if scenario.pilot else ())
            for key in self._numbered(_spelt(given), [group.name for group in scenario.annotators])
        }

    def _numbered(self, key: str, groups: list[str]) -> list[str]:
        if kind_of(key) not in (varied := RANGES | FORM_RANGES):
            raise InputError(f"pilot.known: '{excerpt(key)}' is not a value that is varied. {suggest(key, varied)}")
        if not key.startswith("annotators."):
            return [key]
        group = key.split(".")[1]
        if not (names := [name for place, name in enumerate(groups) if group in (name, str(place), "*")]):
            raise InputError(f"pilot.known: there is no group '{excerpt(group)}'. {suggest(group, [*groups, '*'])}")
        return [f"annotators.{self.groups.index(name)}.{name_of(key)}" for name in names]

    def is_compared(self, key: str) -> bool:
        """Whether it is the very thing in which the scenarios differ."""
        return len(self._values(key)) > 1

    def interval(self, key: str) -> list[float] | None:
        """For an estimate that has not been changed. Groups may have been moved, so a group is known by its value."""
        alike = (ends for other, ends in self.intervals.items() if kind_of(other) == kind_of(key))
        return None if self.is_compared(key) else next((ends for ends in alike if ends[1] == self.value(key)), None)

    def unmeasured(self, kind: str) -> list[str]:
        """The keys of this kind that `fit` assumed, whatever has become of them since."""
        if kind == OBJECTIVE:
            return [kind.replace("*", name) for name in self.section(kind) if self._panels_weight(name)]
        # Where lengths were counted, their pull was estimated.
        if kind == "world.length.spread" and "annotators.0.length_cue" in self.intervals:
            return []
        keys = [kind.replace("*", str(place)) for place in self._places(kind)] if "*" in kind else [kind]
        return [key for key in keys if not ({key, kind} & self.intervals.keys() or self.interval(key))]

    def assumed(self, kind: str) -> list[str]:
        """Those of them that the user has not made their own."""
        own = self._known
        return [
            key
            for key in self.unmeasured(kind)
            if not ({key, kind} & own or self.is_compared(key)) and self._is_as_written(key)
        ]

    def _is_as_written(self, key: str) -> bool:
        value, intervals = self.value(key), self.intervals
        if kind_of(key) == OBJECTIVE:
            # Only their proportions matter, so to change one weight is to give them all.
            return all(self.value(each) == self._panels_weight(name_of(each))[1] for each in self.unmeasured(OBJECTIVE))
        # A lean that was seen in one order only is written as it was measured, but with no interval.
        may_be_placement = "annotators.*.position_bias_sd" in intervals or "annotators.*.spammers" not in intervals
        return value in RANGES[kind_of(key)].assumed or (name_of(key) == "position_bias" and may_be_placement)

    def _panels_weight(self, criterion: str) -> list[float]:
        return self.intervals.get(f"annotators.*.weights.{criterion}", [])

    def _places(self, kind: str) -> list[int]:
        """Not of groups that the user added, which have no estimate; nor the first for sharpness, which is the unit."""
        return [
            place
            for place in range(name_of(kind) == "sharpness", len(self.groups))
            if (not place or any(self.interval(f"annotators.{place}.{name}") for name in BY_GROUP))
            and self.size(place) > RANGES[kind].needs_a_crowd
        ]
