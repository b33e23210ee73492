"""Scenario YAML: finding it, reading it, and saying where it is wrong."""

from collections.abc import Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from prefaudit.errors import InputError, suggest
from prefaudit.scenarios import bundled
from prefaudit.simulator.schema import Scenario
from prefaudit.text import excerpt
from prefaudit.yaml_file import Location, read_yaml, spelling


def locate(scenario: str | Path) -> Path:
    """A file of that name, or else the bundled scenario."""
    if Path(scenario).is_file():
        return Path(scenario)
    if str(scenario) not in bundled():
        raise InputError(f"'{scenario}' is neither a file nor a bundled scenario. {suggest(scenario, bundled())}")
    return bundled()[str(scenario)]


def load_scenario(path: Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    settings, lines = read_yaml(path)
    return validate({"name": path.stem} | settings, overrides, str(path), lines)


def validate(
    settings: Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    origin: str = "scenario",
    lines: Mapping[Location, int] | None = None,
) -> Scenario:
    data = _with_plain_choices(settings, ())
    overridden = {place: key for key, value in (overrides or {}).items() for place in _override(data, key, value)}
    try:
        return Scenario.model_validate(_with_plain_choices(data, ()))
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:10]:
            where = problem["loc"]
            prefixes = [where[:length] for length in range(len(where), 0, -1)]
            setting = next((key for place, key in overridden.items() if where and place[: len(where)] == where), None)
            line = next((lines[prefix] for prefix in prefixes if lines and prefix in lines), None)
            place = f"--set {setting}" if setting else f"{origin}, line {line}" if line else origin
            problems.append(f"{place}: {_describe(problem)}")
        raise InputError("\n".join(problems)) from error


def _with_plain_choices(value: Any, where: Location) -> Any:
    """A copy, with choices such as `Random` in their standard spelling."""
    if isinstance(value, Mapping):
        return {key: _with_plain_choices(child, (*where, key)) for key, child in value.items()}
    if isinstance(value, list):
        return [_with_plain_choices(child, (*where, index)) for index, child in enumerate(value)]
    annotation = _annotation(where)
    if get_origin(annotation) is not Literal:
        return value
    return {str(choice): choice for choice in get_args(annotation)}.get(spelling(str(value)), value)


def _annotation(where: Location) -> Any:
    annotation: Any = Scenario
    for step in where:
        if isinstance(step, int):
            annotation = next(iter(get_args(annotation)), None)
        else:
            field = getattr(annotation, "model_fields", {}).get(step)
            annotation = field and field.annotation
            if isinstance(annotation, UnionType):  # an optional section
                annotation = get_args(annotation)[0]
    return annotation


def _override(data: Any, key: str, value: Any, where: Location = ()) -> list[Location]:
    """Set a dotted key. In a list of groups, a step is a group's name or number, or `*` for all."""
    step, _, rest = key.partition(".")
    steps: list[Any]
    if isinstance(data, list):
        names = [str(group.get("name", "crowd")) if isinstance(group, dict) else "" for group in data]
        steps = [index for index, name in enumerate(names) if step in (name, str(index), "*")]
        if not steps:
            raise InputError(f"--set: there is no group '{excerpt(step)}'. {suggest(step, [*names, '*'])}")
    elif isinstance(data, dict):
        steps = [spelling(step)]
        if data.get(steps[0]) is None:
            data[steps[0]] = [{}] if get_origin(_annotation((*where, steps[0]))) is list else {}
    else:
        raise InputError(f"--set: {_dotted(where)} is a single value, with no key '{excerpt(step)}'.")
    if rest:
        return [place for at in steps for place in _override(data[at], rest, value, (*where, at))]
    for at in steps:
        data[at] = value
    return [(*where, at) for at in steps]


def _dotted(where: Location) -> str:
    return excerpt(".".join(map(str, where)))


def _describe(problem: Mapping[str, Any]) -> str:
    where, kind = problem["loc"], problem["type"]
    name, given = _dotted(where), excerpt(problem["input"], 40)
    if kind == "extra_forbidden":
        section: type[BaseModel] = _annotation(where[:-1])
        return f"unknown key '{name}'. {suggest(where[-1], section.model_fields)}"
    if kind == "literal_error":
        if where == ("version",):
            return f"this scenario has format version {given}, and this release reads version 1."
        return f"{name} cannot be '{given}'. {suggest(given, map(str, get_args(_annotation(where))))}"
    if kind == "value_error":
        return f"{name}{': ' if name else ''}{problem['ctx']['error']}."
    if problem["input"] is None:
        return f"{name} has no value."
    if kind in ("model_type", "list_type"):
        return f"{name} must be {'a list, each entry after a dash' if kind == 'list_type' else 'a set of keys'}."
    return f"{name} is '{given}': {problem['msg'][0].lower()}{problem['msg'][1:]}."


def dump_scenario(scenario: Scenario) -> str:
    return yaml.safe_dump(scenario.model_dump(), sort_keys=False, allow_unicode=True)
