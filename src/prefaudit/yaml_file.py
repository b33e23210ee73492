"""YAML as people type it, read to plain data with the line of every key."""

import re
from pathlib import Path
from typing import Any

import yaml

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.text import excerpt

MOST_BYTES = 1 << 20
MOST_VALUES = 100_000
MOST_DEPTH = 20

Location = tuple[str | int, ...]


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[Location, int]]:
    lines: dict[Location, int] = {}
    try:
        # Text pasted from a page or a document brings non-breaking spaces, which YAML does not take for spaces.
        root = yaml.compose(files.decode(files.read_bytes(path, MOST_BYTES)).replace("\xa0", " "), yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise InputError("the file is empty." if root is None else "expected a set of `key: value` lines.")
        return _settings(root, (), lines), lines
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested more than the limit of {MOST_DEPTH} levels.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def spelling(word: str) -> str:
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
        key = spelling(key_node.value) if isinstance(key_node, yaml.ScalarNode) else None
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
