"""The files that a list of files and folders stands for."""

from collections.abc import Collection, Iterator, Sequence
from os.path import realpath
from pathlib import Path

from prefaudit.errors import InputError
from prefaudit.readers.io.own_tables import PAGES_FOLDER, REVIEW_KEY_FILE, is_own_table
from prefaudit.readers.io.saved_dataset import DESCRIPTIONS, shards

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls")
KEY_FILE, REMOVED_SUFFIX = "private-key.csv", ".removed.csv"
ROSTER_FILE, IMPORT_SUFFIX, CHECK_SUFFIX = "design-seats.csv", ".import.json", ".check.json"
CALLS_FILE, STORE_FILE = "calls.parquet", "replies.sqlite"
_REPORTS = ("report", "compare", "plan", "sweep", "trial")
_LIKE_OUTPUT = (*(f"{stem}.json" for stem in _REPORTS), "sweep.csv", "truth.json")


def name_of_test_pairs(pairs: str) -> str:
    """Of the file that `export --test-share` writes beside this one."""
    stem, _, suffix = pairs.rpartition(".")
    return f"{stem}.test.{suffix}"


def list_files(paths: Sequence[Path], side_tables: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and those passed over, each from the folder that was given."""
    if not paths:
        raise InputError("No file was given.")
    found: list[Path] = []
    passed_over: list[tuple[Path, Path]] = []
    aside = {table.resolve() for table in side_tables}
    for path in paths:
        entries = list(_entries(path)) if path.is_dir() else []
        tables = [file for file, is_table in entries if is_table and file.resolve() not in aside]
        others = [(file, file.relative_to(path)) for file, is_table in entries if not is_table]
        if path.is_dir() and not tables:
            raise InputError(
                f"{path}: the folder holds no CSV, TSV, JSON, JSON Lines, Parquet or Excel file, and no saved dataset."
                + (" To read a file with another ending, name it." if others else "")
            )
        found += tables or [path]
        passed_over += others
    if len({path.resolve() for path in found}) < len(found):
        raise InputError("The same file is given twice, which would count its votes twice.")
    # Unlike `Path.resolve`, this does not fail on a link that leads to itself.
    named = set(map(realpath, [*paths, *side_tables]))
    return found, [name for file, name in passed_over if realpath(file) not in named]


def _entries(folder: Path, *, is_inner: bool = False) -> Iterator[tuple[Path, bool]]:
    """Each file and whether to read it, without hidden files, Excel's lock files, and what prefaudit wrote there."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from error
    names = {path.name for path in entries}
    ours = {name.removesuffix(REMOVED_SUFFIX) for name in names if name.endswith(REMOVED_SUFFIX)}
    ours |= set(map(name_of_test_pairs, ours))
    ours |= {f"{stem}.{kind}" for stem in _REPORTS if f"{stem}.html" in names for kind in ("html", "json")}
    ours |= {"runs", "sweep.csv"} if "sweep.json" in names else set()
    ours |= {CALLS_FILE, STORE_FILE} if "trial.json" in names else set()
    ours |= {"votes.parquet"} if is_inner and names & {"truth.json", "trial.json"} else set()
    if (saved := shards(folder, names)) is not None:
        yield from ((path, True) for path in saved)
        ours |= {"state.json", *(path.name for path in saved)}
    for path in entries:
        name = path.name.lower()
        if name.startswith((".", "~$", "__macosx")) or name.endswith(
            (KEY_FILE, REVIEW_KEY_FILE, REMOVED_SUFFIX, IMPORT_SUFFIX, CHECK_SUFFIX)
        ):
            continue
        if name in (ROSTER_FILE, PAGES_FOLDER, *DESCRIPTIONS) or path.name in ours or is_own_table(path):
            continue
        if not path.is_dir():
            yield path, name.removesuffix(".gz").endswith(_SUFFIXES) and name not in _LIKE_OUTPUT
        elif path.is_symlink():
            yield path, False
        else:
            yield from _entries(path, is_inner=True)
