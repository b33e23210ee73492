"""Crowd-Kit's table, whose label is the id of the winning item even where it looks like a side."""

from prefaudit.readers.cells import as_id
from prefaudit.readers.formats.format import Format
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source

_COLUMNS = ("left", "right", "label")


def _names_items(source: Source) -> bool:
    left, right, label = (as_id(source.get(name), source) for name in _COLUMNS)
    return len({*left.unique(), *right.unique()}) > 2 and bool(((label == left) | (label == right)).all())


def _prepare(source: Source, options: ReadOptions) -> None:
    left, right, label = (as_id(source.get(name), source) for name in _COLUMNS)
    source.refuse(label, label.notna() & (label != left) & (label != right), "is neither the left nor the right item.")
    source.fill(winner=(label == left).map({True: "left", False: "right"}).where(label.notna()).rename(label.name))


TABLE = Format("crowd-kit", "Crowd-Kit's table", ("worker", *_COLUMNS), _names_items, _prepare)
