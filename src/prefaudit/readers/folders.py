"""The files that a list of files and folders stands for."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from prefaudit.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls")
KEY_FILE, REMOVED_SUFFIX = "private-key.csv", ".removed.csv"
ROSTER_FILE, IMPORT_SUFFIX, CHECK_SUFFIX = "design-seats.csv", ".import.json", ".check.json"
_NOT_VOTES = (
    ROSTER_FILE,
    "dataset_info.json",
    "dataset_infos.json",
    "report.json",
    "truth.json",
    "compare.json",
    "plan.json",
    "sweep.json",
    "sweep.csv",
)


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


def _tables(folder: Path, *, is_inner: bool = False) -> Iterator[Path]:
    """Without hidden files, Excel's lock files, and what prefaudit itself wrote there."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from error
    names = {path.name for path in entries}
    ours = {name.removesuffix(REMOVED_SUFFIX) for name in names if name.endswith(REMOVED_SUFFIX)}
    ours |= {"runs"} if "sweep.json" in names else set()
    ours |= {"votes.parquet"} if is_inner and "truth.json" in names else set()
    for path in entries:
        name = path.name.lower()
        if name.startswith((".", "~$", "__macosx")) or name.endswith(
            (KEY_FILE, REMOVED_SUFFIX, IMPORT_SUFFIX, CHECK_SUFFIX)
        ):
            continue
        if name in _NOT_VOTES or path.name in ours:
            continue
        if path.is_dir():
            if not path.is_symlink():
                yield from _tables(path, is_inner=True)
        elif name.removesuffix(".gz").endswith(_SUFFIXES):
            yield path
