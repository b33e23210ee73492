"""The arms of a simulated comparison: scenarios, or one scenario under several guidelines or values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from prefaudit.errors import InputError
from prefaudit.numerals import EXACT, plain
from prefaudit.scenarios import bundled
from prefaudit.simulator.scenario_file import Source, is_guideline, locate
from prefaudit.simulator.schema import Guideline, Scenario
from prefaudit.studies.fit.origins import with_known
from prefaudit.studies.grid import Vary, grid
from prefaudit.yaml_file import read_yaml

MOST_ARMS = 12
_LABELS = ("name", "description", "version", "seed", "guideline.name", "guideline.version")


def is_log(source: object) -> bool:
    """A table, or a file that is not YAML."""
    if not isinstance(source, str | PathLike):
        return not isinstance(source, Mapping | Scenario)
    path = Path(source)
    return (
        path.suffix.lower() not in (".yaml", ".yml")
        and str(source) not in bundled()
        and (path.exists() or bool(path.suffix))
    )


def require_arms(count: int, hint: str) -> None:
    if count < 2:
        raise InputError(f"There is only one arm to compare. {hint}")
    if count > MOST_ARMS:
        raise InputError(f"There are {count:,} arms, and the limit is {MOST_ARMS}.")


def log_names(files: Sequence[Sequence[str]]) -> list[str]:
    """From each log's files: by name, or by path where names recur."""
    paths = [Path(each[0] if each else f"log {place}") for place, each in enumerate(files, 1)]
    stems = [path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else [f"{path.parent.name}/{path.name}" for path in paths]
    return _distinct_names(names)


def _distinct_names(names: Sequence[str]) -> list[str]:
    uses = Counter(names)
    return [f"{name} ({place})" if uses[name] > 1 else name for place, name in enumerate(names, 1)]


def arms_of(sources: Sequence[Source], vary: Vary, overrides: Mapping[str, Any]) -> dict[str, Scenario]:
    keys = [
        set(read_yaml(locate(Path(source)))[0] if isinstance(source, str | PathLike) else dict(source))
        for source in sources
    ]
    # A guideline with no instructions has only keys that a scenario has too, such as its name. It is taken for a
    # guideline when it is given together with one.
    in_company = any(map(is_guideline, keys))
    kinds = [is_guideline(given) or (in_company and given <= Guideline.model_fields.keys()) for given in keys]
    scenarios = [source for source, guideline in zip(sources, kinds, strict=True) if not guideline]
    guidelines = [source for source, guideline in zip(sources, kinds, strict=True) if guideline]
    if guidelines and len(scenarios) != 1:
        raise InputError(
            f"Guidelines are compared on one scenario, and {len(scenarios) or 'none'} were given with them."
        )

    variants: list[tuple[Source, dict[str, Any]]] = (
        [(source, {}) for source in scenarios] if len(guidelines) < 2 else []
    )
    variants += [(scenarios[0], {"guideline": guideline}) for guideline in guidelines]
    names, arms = [], []
    for source, change in variants:
        for cell in grid(source, vary, {**overrides, **change}):
            scenario = with_known(cell.scenario, [*overrides, *vary])
            title = scenario.guideline.name if change and scenario.guideline else scenario.name
            names.append(" ".join(filter(None, [title if len(variants) > 1 else "", cell.describe()])))
            arms.append(scenario)
    require_arms(len(arms), "Give two scenarios, a scenario and guideline files, or --vary KEY=V1,V2.")
    return dict(zip(_distinct_names(names), arms, strict=True))


def differences(arms: Mapping[str, Scenario]) -> dict[str, list[str]]:
    """The keys on which the arms differ, with each arm's value."""
    settings = [dict(_settings(scenario)) for scenario in arms.values()]
    keys = dict.fromkeys(key for each in settings for key in each if key not in _LABELS)
    values = {key: [each.get(key, "none") for each in settings] for key in keys}
    return {key: row for key, row in values.items() if len(set(row)) > 1}


def _settings(scenario: Scenario) -> Iterator[tuple[str, str]]:
    guideline = scenario.guideline or Guideline()
    # Assumptions have a table of their own.
    return _flattened(
        scenario.model_dump(exclude={"pilot"}) | {"guideline": guideline.model_dump(exclude={"assumptions", "pilot"})},
        "",
    )


def _flattened(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) or key == "annotators":
        for name, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(child, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        yield key, ", ".join(value) or "none"
    elif isinstance(value, bool):
        yield key, "yes" if value else "no"
    elif value is not None:
        yield key, plain(value, EXACT) if isinstance(value, float) else str(value)
