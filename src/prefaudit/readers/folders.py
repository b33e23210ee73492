"""The files that a list of files and folders stands for."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from prefaudit.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls")
_DESCRIPTIONS = ("dataset_info.json", "dataset_infos.json")


def list_files(paths: Sequence[Path], side_tables: Collection[Path]) -> list[Path]:
    if not paths:
        raise InputError("No file was given.")
    found: list[Path] = []
    aside = {table.resolve() for table in side_tables}
    for path in paths:
        tables = [table for table in _tables(path) if table.resolve() not in aside] if path.is_dir() else [path]
        if not tables:
            raise InputError(f"{path}: the folder holds no CSV, TSV, JSON, JSON Lines, Parquet or Excel file.")
        found += tables
    if len({path.resolve() for path in found}) < len(found):
        raise InputError("The same file is given twice, which would count its votes twice.")
    return found


def _tables(folder: Path) -> Iterator[Path]:
    """Without hidden files, Excel's lock files, and the folders of earlier reports."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from error
    for path in entries:
        name = path.name.lower()
        if name.startswith((".", "~$", "__macosx")) or name in _DESCRIPTIONS:
            continue
        if path.is_dir():
            if not path.is_symlink() and not (path / "report.html").exists():
                yield from _tables(path)
        elif name.removesuffix(".gz").endswith(_SUFFIXES) and name != "report.json":
            yield path
