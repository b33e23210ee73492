"""Scenario YAML: finding it, reading it, and saying where it is wrong."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from prefaudit.errors import InputError, suggest
from prefaudit.scenarios import bundled
from prefaudit.simulator.migration import migrated
from prefaudit.simulator.schema import Group, Guideline, Scenario
from prefaudit.simulator.schema.criteria import USUAL_CRITERIA, criterion_name
from prefaudit.simulator.schema.panel import LLM_JUDGE_DEFAULTS
from prefaudit.text import excerpt
from prefaudit.yaml_file import Location, read_yaml, spelling

Source = str | PathLike[str] | Mapping[str, Any] | Scenario

_MOST_PROBLEMS = 10
_A_SLIP = 0.8
"""The likeness, from 0 to 1, past which one name is taken for a misspelling of another."""


def locate(scenario: str | Path) -> Path:
    """A file of that name, or else the bundled scenario."""
    if Path(scenario).is_file():
        return Path(scenario)
    if str(scenario) not in bundled():
        raise InputError(f"'{scenario}' is neither a file nor a bundled scenario. {suggest(scenario, bundled())}")
    return bundled()[str(scenario)]


def open_scenario(source: Source, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """From a bundled name, a path, a dictionary, or the scenario of a fit or a plan."""
    source = source.model_dump() if isinstance(source, Scenario) else source
    return (
        validate(source, overrides) if isinstance(source, Mapping) else load_scenario(locate(Path(source)), overrides)
    )


def is_guideline(keys: Iterable[str]) -> bool:
    """Judged by the keys at the top of a file, even if they are misspelt."""
    own, shared = Guideline.model_fields.keys(), Guideline.model_fields.keys() & Scenario.model_fields.keys()
    meant = {near for key in keys for near in get_close_matches(key, [*own, *Scenario.model_fields], 1)} - shared
    return bool(meant) and meant <= own


def is_unversioned(source: str) -> bool:
    """Whether it is a scenario whose meaning rests on the rule that no version means version 1."""
    keys = read_yaml(locate(source))[0].keys()
    return "version" not in keys and not keys <= Guideline.model_fields.keys()


def load_scenario(path: Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    settings, lines = read_yaml(path)
    if is_guideline(settings):
        raise InputError(f"{path} is a guideline, not a scenario. Give it to one with --set guideline={path}.")
    return validate({"name": path.stem} | settings, overrides, path, lines)


def load_guideline(path: Path) -> Guideline:
    settings, lines = read_yaml(path)
    data = _with_plain_choices({"name": path.stem} | settings, ("guideline",))
    try:
        return Guideline.model_validate(data)
    except ValidationError as error:
        problems = (
            f"{_place(path, lines, problem['loc'])}: {_describe({**problem, 'loc': ('guideline', *problem['loc'])})}"
            for problem in error.errors()[:_MOST_PROBLEMS]
        )
        raise InputError("\n".join(problems)) from error


def validate(
    settings: Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    path: Path | None = None,
    lines: Mapping[Location, int] | None = None,
) -> Scenario:
    data = _with_plain_choices(settings, ())
    _include_guideline(data, path.parent if path else Path())
    _refuse_misspelt_criteria(data, overrides or {})
    overridden: dict[Location, str] = {}
    # A whole guideline is put in before any one of its keys is changed.
    for key, value in sorted((overrides or {}).items(), key=lambda change: spelling(change[0]) != "guideline"):
        overridden |= dict.fromkeys(_override(data, key, value), key)
        _include_guideline(data, Path())
    try:
        return Scenario.model_validate(migrated(_with_plain_choices(data, ())))
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:_MOST_PROBLEMS]:
            where = problem["loc"]
            setting = next((key for place, key in overridden.items() if where and place[: len(where)] == where), None)
            problems.append(f"{f'--set {setting}' if setting else _place(path, lines, where)}: {_describe(problem)}")
        raise InputError("\n".join(problems)) from error


def _refuse_misspelt_criteria(data: dict[str, Any], keys: Iterable[str]) -> None:
    """Any name makes a criterion, so a slip in `--set` would add one and leave the intended one as it was."""
    objective = data["world"].get("objective") if isinstance(data.get("world"), dict) else None
    if not isinstance(objective, dict):
        return
    names = list(map(criterion_name, objective))
    names = list(USUAL_CRITERIA) if set(names) <= set(USUAL_CRITERIA) else names
    for key in keys:
        section, _, name = spelling(key).rpartition(".")
        if section == "world.objective" and name not in names and get_close_matches(name, names, cutoff=_A_SLIP):
            raise InputError(
                f"--set {excerpt(key)}: there is no such criterion. {suggest(name, map(excerpt, names))} "
                "To add one with so similar a name, write it in the file."
            )


def _include_guideline(data: dict[str, Any], folder: Path) -> None:
    if isinstance(data.get("guideline"), str | PathLike):
        data["guideline"] = load_guideline(folder / data["guideline"]).model_dump()


def _place(path: Path | None, lines: Mapping[Location, int] | None, where: Location) -> str:
    prefixes = (where[:length] for length in range(len(where), 0, -1))
    line = next((lines[prefix] for prefix in prefixes if lines and prefix in lines), None)
    return f"{path}, line {line}" if line else str(path or "scenario")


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


def _annotation(where: Location, *, optional: bool = False) -> Any:
    annotation: Any = Scenario
    for depth, step in enumerate(where, 1):
        if isinstance(step, int):
            annotation = next(iter(get_args(annotation)), None)
        else:
            field = getattr(annotation, "model_fields", {}).get(step)
            annotation = field and field.annotation
            if get_origin(annotation) in (UnionType, Union) and not (optional and depth == len(where)):
                annotation = get_args(annotation)[0]
    return annotation


def _override(data: Any, key: str, value: Any, where: Location = ()) -> list[Location]:
    """Set a dotted key. In a list of groups, a step is a group's name or number, or `*` for all."""
    step, _, rest = key.partition(".")
    steps: list[Any]
    if isinstance(data, list):
        names = [_group_name(group) if isinstance(group, dict) else "" for group in data]
        steps = [index for index, name in enumerate(names) if step in (name, str(index), "*")]
        if not steps:
            raise InputError(f"--set: there is no group '{excerpt(step)}'. {suggest(step, [*names, '*'])}")
    elif isinstance(data, dict):
        steps = [spelling(step)]
        if rest and data.get(steps[0]) is None:
            data[steps[0]] = [{}] if get_origin(_annotation((*where, steps[0]))) is list else {}
    else:
        raise InputError(f"--set: {_dotted(where)} is a single value, with no key '{excerpt(step)}'.")
    if rest:
        return [place for at in steps for place in _override(data[at], rest, value, (*where, at))]
    is_optional = type(None) in get_args(_annotation((*where, steps[0]), optional=True))
    for at in steps:
        # A later key may reach into the value, which is the caller's own.
        data[at] = None if is_optional and str(value).lower() in ("none", "null") else deepcopy(value)
    return [(*where, at) for at in steps]


def _group_name(group: dict[str, Any]) -> str:
    return str(group.get("name", LLM_JUDGE_DEFAULTS["name"] if group.get("kind") == "llm_judge" else Group().name))


def _dotted(where: Location) -> str:
    return excerpt(".".join(map(str, where)))


def _describe(problem: Mapping[str, Any]) -> str:
    where, kind = problem["loc"], problem["type"]
    name, given = _dotted(where), excerpt(problem["input"], 40)
    if kind == "extra_forbidden":
        section: type[BaseModel] = _annotation(where[:-1])
        return f"unknown key '{name}'. {suggest(where[-1], section.model_fields)}"
    if kind == "literal_error":
        if where[-1] == "version":
            newest = get_args(_annotation(where))[0]
            return f"this has format version {given}, and the newest that this release reads is {newest}."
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
