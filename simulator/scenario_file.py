"""Scenario YAML: finding it, reading it, and saying where it is wrong."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from prefaudit import files
from prefaudit.errors import InputError, suggest
from prefaudit.scenarios import bundled
from prefaudit.simulator.schema import Scenario
from prefaudit.text import excerpt

MOST_BYTES = 1 << 20
MOST_VALUES = 100_000
MOST_DEPTH = 20

Location = tuple[str | int, ...]


def locate(scenario: str | Path) -> Path:
    """A file of that name, or else the bundled scenario."""
    if Path(scenario).is_file():
        return Path(scenario)
    if str(scenario) not in bundled():
        raise InputError(f"'{scenario}' is neither a file nor a bundled scenario. {suggest(scenario, bundled())}")
    return bundled()[str(scenario)]


def load_scenario(path: Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    lines: dict[Location, int] = {}
    try:
        # Text pasted from a page or a document brings non-breaking spaces, which YAML does not take for spaces.
        root = yaml.compose(files.decode(files.read_bytes(path, MOST_BYTES)).replace("\xa0", " "), yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise InputError("the file is empty." if root is None else "a scenario is a set of `key: value` lines.")
        settings = {"name": path.stem} | _settings(root, (), lines)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested more than the limit of {MOST_DEPTH} levels.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return validate(settings, overrides, str(path), lines)


def _spelling(word: str) -> str:
    """Keys and choices are the same in any letter case, and with hyphens or spaces for underscores."""
    return re.sub(r"[\s-]+", "_", word.strip().lower())


def _settings(node: yaml.Node, where: Location, lines: dict[Location, int]) -> Any:
    """Plain data from YAML nodes. Scalars stay text, for the schema to read: `no` and `1e3` mean what is expected."""
    lines.setdefault(where, node.start_mark.line + 1)
    # Aliases are counted as expanded, so a small file cannot become a huge one.
    if len(lines) > MOST_VALUES or len(where) > MOST_DEPTH:
        raise InputError(f"with its aliases expanded, it is past {MOST_VALUES:,} values or {MOST_DEPTH} levels.")
    if isinstance(node, yaml.SequenceNode):
        return [_settings(child, (*where, index), lines) for index, child in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    inherited: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key_node, child in node.value:
        line = key_node.start_mark.line + 1
        key = _spelling(key_node.value) if isinstance(key_node, yaml.ScalarNode) else None
        if key is None or key in own:
            raise InputError(
                f"line {line}: " + (f"'{excerpt(key)}' is given twice." if key else "a key must be a name.")
            )
        lines[*where, key] = line
        own[key] = _settings(child, (*where, key), lines)
    merged = own.pop("<<", [])
    for parent in merged if isinstance(merged, list) else [merged]:
        if not isinstance(parent, dict):
            raise InputError(f"line {lines[*where, '<<']}: only a set of keys can be merged.")
        inherited = parent | inherited
    return inherited | own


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
    return {str(choice): choice for choice in get_args(annotation)}.get(_spelling(str(value)), value)


def _annotation(where: Location) -> Any:
    annotation: Any = Scenario
    for step in where:
        if isinstance(step, int):
            annotation = next(iter(get_args(annotation)), None)
        else:
            field = getattr(annotation, "model_fields", {}).get(step)
            annotation = field and field.annotation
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
        steps = [_spelling(step)]
        data.setdefault(steps[0], [{}] if get_origin(_annotation((*where, steps[0]))) is list else {})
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
