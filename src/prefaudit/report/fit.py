"""A fitted scenario as YAML, and its check page."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.errors import InputError
from prefaudit.outputs import write_files
from prefaudit.readers.io.folders import CHECK_SUFFIX, KEY_FILE
from prefaudit.report.saving import Document, key_file
from prefaudit.report.strip import Strip
from prefaudit.report.templating import fill
from prefaudit.simulator.schema import Effects, Guideline, Scenario, Weights
from prefaudit.studies.fit.check import CAMPAIGNS, PredictiveCheck
from prefaudit.studies.fit.fitting import Fitted
from prefaudit.studies.fit.guidelines import FittedGuideline
from prefaudit.studies.fit.values import Value
from prefaudit.text import excerpt, listed, printable, short_name
from prefaudit.votes.overview import Overview

_PLAIN_WORD = re.compile(r"(?!null$)[a-z][a-z_-]*")
_PLAIN_KEY = re.compile(r"(?!null$)[a-z][a-z0-9_.*]*")
_NOT_IN_A_FILE_NAME = re.compile(r"[^a-z0-9_-]+")
_COLUMN = 30
_WORST_FIRST = ("missed", "doubtful", "within range", "not simulated")
_EFFECTS = {
    "sharpness": "sharpness",
    "position_bias": "the lean to the left",
    "length_cue": "the pull of length",
    "tie_odds": "the odds of a tie",
    "seconds": "the time for a vote",
}


def fit_files(path: Path) -> tuple[str, str, str, str]:
    """The names of the scenario, the page, its JSON and the key."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out names the scenario to write, and must end in .yaml; '{path}' does not.")
    return path.name, f"{path.stem}.check.html", path.stem + CHECK_SUFFIX, f"{path.stem}.{KEY_FILE}"


@dataclass(frozen=True, repr=False)
class FitReport(Document):
    """The result of `prefaudit.fit`.

    Attributes
    ----------
    scenario : Scenario
        The fitted scenario, for `simulate`, `plan` or `design`.
    values : dict of str to Value
        By dotted key: the `value`, its `origin` (estimated, counted or assumed), and an estimate's `low` and `high`.
    guidelines : dict of str to Guideline
        For a pilot with several arms: each one's measured `effects` beside the first, which the scenario describes.
    checks : dict of str to PredictiveCheck
        By statistic: the pilot's `real` value, the `simulated` range, and the `standing` of one against the other.
    failures : list of PredictiveCheck
        The checks that the simulation clearly misses.
    key : mapping of str to str
        From each pseudonym to the id that it stands for.
    """

    FILES = ("check.html", "check.json")

    fitted: Fitted
    checks: dict[str, PredictiveCheck]
    overview: Overview
    inputs: list[Path] = field(default_factory=list)
    key: Mapping[str, str] = field(default_factory=dict)

    @property
    def scenario(self) -> Scenario:
        return self.fitted.scenario

    @property
    def values(self) -> dict[str, Value]:
        return self.fitted.values

    @property
    def guidelines(self) -> dict[str, Guideline]:
        return {each.name: each.guideline for each in self.fitted.guidelines}

    @property
    def failures(self) -> list[PredictiveCheck]:
        return [check for check in self.checks.values() if check.standing == "missed"]

    @property
    def headline(self) -> str:
        if all(check.standing == "not simulated" for check in self.checks.values()):
            return "The fit is unchecked, because its campaigns could not be simulated."
        within = sum(check.standing == "within range" for check in self.checks.values())
        missed = listed([f"“{check.real.label}”" for check in self.failures], most=3)
        return f"The simulation matches the pilot on {within} of {len(self.checks)} statistics" + (
            f", and misses {missed}." if missed else ", and clearly misses none."
        )

    @property
    def account(self) -> str:
        log = self.overview
        return f"{log.describe()} {log.account_for_rows()}{self.fitted.pilot.account(self.fitted.votes)}"

    @property
    def findings(self) -> list[str]:
        """A sentence on the criteria's weights, and one on each guideline's effects."""
        weights = [
            f"{excerpt(key.rpartition('.')[2])} {each.shown} ({each.interval})"
            for key, each in self.values.items()
            if key.startswith("annotators.0.weights.") and each.origin == "estimated"
        ]
        of_weights = [f"The panel's weights are {listed(weights, len(weights))}."] if weights else []
        return of_weights + [self._effects_in_words(arm) for arm in self.fitted.guidelines[1:]]

    def _effects_in_words(self, arm: FittedGuideline) -> str:
        neutral, changes = Effects().model_dump(), []
        for name in arm.shown:
            each = arm.effects[name]
            verb = f"multiplies {_EFFECTS[name]} by" if neutral[name] else f"moves {_EFFECTS[name]} by"
            changes.append(f"{verb} {each.shown} ({each.interval})")
        does = listed(changes) or "is not shown to change anything, though an effect within the intervals may remain"
        return f"Beside {short_name(self.fitted.pilot.arms[0])}, {short_name(arm.name)} {does}."

    @property
    def _source(self) -> str:
        return "simulated votes" if self.overview.simulated else "votes"

    def to_yaml(self) -> str:
        lines = [
            f"# Fitted to a pilot of {len(self.fitted.pilot.log):,} {self._source}. Effects are in log-odds.",
            "# Each value is counted, estimated (with its 95% interval), or assumed because the log cannot tell.",
            "version: 2",
            f"name: {_scalar(self.scenario.name)}",
            *_value_lines(self.values),
            "# What `plan` draws from, unless you change the value above: low, value, high.",
            "pilot:",
            f"  votes: {len(self.fitted.pilot.log)}",
        ]
        intervals = self.scenario.pilot.intervals if self.scenario.pilot else {}
        return "\n".join(lines + _interval_lines(intervals)) + "\n"

    def _guideline_yaml(self, arm: FittedGuideline) -> str:
        lines = ["version: 1", f"name: {_scalar(arm.name)}"]
        if not arm.effects:
            lines = ["# The fitted scenario describes this guideline, so it changes nothing.", *lines, "effects: {}"]
        else:
            first = _scalar(excerpt(self.fitted.pilot.arms[0]))
            lines.insert(0, f"# Measured on {self._source}, beside {first}, with 95% intervals.")
            lines += _value_lines({f"effects.{name}": each for name, each in arm.effects.items()})
        if pilot := arm.guideline.pilot:
            lines += ["pilot:", *_interval_lines(pilot.intervals)]
        return "\n".join(lines) + "\n"

    def guideline_paths(self, path: str | PathLike[str]) -> list[Path]:
        """Name the files that `save` writes the guidelines to.

        Parameters
        ----------
        path : str or path-like
            The scenario's file.

        Returns
        -------
        list of Path
            One for each of `guidelines`, beside the scenario.
        """
        path = Path(path)
        names = [_NOT_IN_A_FILE_NAME.sub("-", name.lower()).strip("-")[:60] for name in self.guidelines]
        if len(set(names)) < len(names) or not all(names):
            names = [f"{place}-{name}".rstrip("-") for place, name in enumerate(names, 1)]
        return [path.with_name(f"{path.stem}.guideline-{name}.yaml") for name in names]

    def _json_body(self) -> dict[str, Any]:
        return {
            "headline": self.headline,
            "notes": self.fitted.notes,
            "log": self.overview.to_dict(examples=False) | {"left_out_of_the_model": self.fitted.pilot.unused},
            "values": {key: each.to_dict() for key, each in self.values.items()},
            "guidelines": {
                arm.name: {name: each.to_dict() for name, each in arm.effects.items()} for arm in self.fitted.guidelines
            },
            "checks": {
                name: {
                    "fitted": check.statistic.is_fitted,
                    "standing": check.standing,
                    "real": check.real.value,
                    "simulated": check.simulated and check.simulated.to_dict(),
                }
                for name, check in self.checks.items()
            },
        }

    def to_html(self) -> str:
        worst_first = sorted(self.checks.values(), key=lambda each: _WORST_FIRST.index(each.standing))
        checks = [(check, _strip(check)) for check in worst_first]
        return fill(
            "fit.html",
            report=self,
            checks=checks,
            campaigns=CAMPAIGNS,
            meaning=self._meaning,
            effects=Effects.model_fields,
        )

    def _meaning(self, key: str) -> str:
        *steps, name = key.split(".")
        section: Any = self.scenario
        for step in steps:
            section = section[int(step)] if step.isdigit() else getattr(section, step)
        if isinstance(section, Weights):
            return (
                "The client's weight on this criterion."
                if steps[0] == "world"
                else "SDs of the panel's overall liking that an SD of this criterion adds."
            )
        return str(type(section).model_fields[name].description).replace("`", "")

    def save(self, path: str | PathLike[str], *, force: bool = False) -> Path:
        """Write the scenario, with the check and any guidelines beside it.

        Parameters
        ----------
        path : str or path-like
            The scenario's file, ending in .yaml. For NAME.yaml, the check is NAME.check.html and NAME.check.json.
        force : bool, default False
            Also replace files that you wrote or edited. An input is never replaced.

        Returns
        -------
        Path
            The check's page.
        """
        path = Path(path)
        scenario, page, data, key = fit_files(path)
        contents = {scenario: self.to_yaml().encode()} | dict(zip((page, data), self.contents().values(), strict=True))
        for file, arm in zip(self.guideline_paths(path), self.fitted.guidelines, strict=True):
            contents[file.name] = self._guideline_yaml(arm).encode()
        write_files(path.parent, contents | ({key: key_file(self.key)} if self.key else {}), self.inputs, [key], force)
        return path.with_name(page)

    def summary(self) -> Group:
        table = Table("", "pilot", "simulated", "", box=None, header_style="bold", pad_edge=False)
        for check in self.checks.values():
            remark = Text(check.standing, "bold red" if check.standing == "missed" else "yellow")
            table.add_row(
                check.real.label,
                check.real.shown,
                str(check.simulated or ""),
                remark if check.standing != "within range" else "",
            )
        notes = (Text(printable(note)) for note in [*self.findings, *self.fitted.notes])
        return Group(Text(printable(self.account)), Text(self.headline, "bold"), "", table, "", *notes)


def _strip(check: PredictiveCheck) -> Strip | None:
    """Every range has the middle third of its line, so that a miss stands out whatever its unit."""
    if not check.simulated or (low := check.simulated.low) is None or (high := check.simulated.high) is None:
        return None
    return Strip.of((2 * low - high, 2 * high - low), low, high, check.real.value)


def _value_lines(values: dict[str, Value]) -> Iterator[str]:
    opened: list[str] = []
    for key, each in values.items():
        *sections, name = key.split(".")
        indent = "  " * len(sections)
        for depth, section in enumerate(sections):
            if opened[: depth + 1] != sections[: depth + 1]:
                if section.isdigit():
                    indent = "  - "
                else:
                    yield f"{'  ' * depth}{section}:"
        opened = sections
        line = f"{indent}{_key(name)}: {_scalar(each.value)}"
        is_label = name in ("name", "kind") and each.origin == "counted"
        yield line if is_label else f"{line:<{_COLUMN}} # {each.remark}"


def _interval_lines(intervals: dict[str, list[float]]) -> list[str]:
    return ["  intervals:"] * bool(intervals) + [f"    {_key(key)}: {ends}" for key, ends in intervals.items()]


def _key(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else _scalar(key)


def _scalar(value: Any) -> str:
    # JSON is also YAML, and spells out whatever a name may hold.
    return (
        value
        if isinstance(value, str) and _PLAIN_WORD.fullmatch(value)
        else printable(json.dumps(value, ensure_ascii=False))
    )
