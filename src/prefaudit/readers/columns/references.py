"""What --map can name besides a column: a member inside one, several joined, or the file itself."""

from pathlib import Path

import pandas as pd

from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id


def add_file_names(source: Source, path: Path, options: ReadOptions) -> None:
    names = {"@file": Path(path.name.removesuffix(".gz")).stem, "@folder": path.absolute().parent.name}
    wanted = {part.strip() for name in options.columns.values() for part in name.split("+")}
    if added := {key: name for key, name in names.items() if key in wanted}:
        source.cells = source.cells.assign(**added)


def add_references(source: Source, options: ReadOptions) -> None:
    """A name that leads nowhere is left for the usual message."""
    for name in set(options.own_columns.values()) - set(source.names):
        if "+" not in name and "." not in name:
            continue
        parts = [source.find(part.strip()) for part in name.split("+")]
        if all(part is not None for part in parts):
            source.cells = source.cells.assign(**{name: parts[0] if len(parts) == 1 else _joined(parts, source)})


def _joined(parts: list[pd.Series], source: Source) -> pd.Series:
    ids = pd.concat([as_id(part, source) for part in parts], axis=1, ignore_index=True)
    return ids[0].str.cat(ids.iloc[:, 1:], sep=" / ", na_rep="").where(ids.notna().any(axis=1))
