"""Writing that never leaves half a file, and never replaces an input or someone's work."""

import os
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from prefaudit.errors import InputError
from prefaudit.output_record import RECORD_NAME, Content, OutputRecord, digest, digest_of_file

DEFAULT_OUT = Path("prefaudit-out")
DEFAULT_EXPORT = DEFAULT_OUT / "pairs.jsonl"
_LOCK_NAME, _DRAFT_PREFIX = ".prefaudit-outputs.lock", ".prefaudit-draft-"
_LOCK_SECONDS = 120
_Targets = Mapping[str, Content | None]
"""Each name that will be replaced or removed, with its new content where that is known."""


def check_targets(
    directory: Path,
    names: Iterable[str],
    inputs: Iterable[Path],
    force: bool = False,
    *,
    optional: Collection[str] = (),
) -> None:
    """Refuse, before any long work, what `write_files` would refuse. `names` includes the key's, if any."""
    with _writing_to(directory):
        _check_without_trace(directory, dict.fromkeys([*names, *_on_record(directory, optional)]), list(inputs), force)


def write_files(
    directory: Path,
    contents: Mapping[str, Content],
    inputs: Iterable[Path] = (),
    private: Collection[str] = (),
    force: bool = False,
    *,
    lasting: Collection[str] = (),
    optional: Collection[str] = (),
) -> None:
    """Write all the files, or none. Without `force`, only prefaudit's own unedited files are replaced.

    `private` files are for the user's eyes alone, and belong to the first of the other files. One that is not in
    `contents` is left from an earlier run, and is removed. `lasting` files are protected as if the user wrote them.
    `optional` has patterns for files that only some runs write. Those on record from an earlier run are removed.
    """
    targets, sources = {**dict.fromkeys(private), **contents}, list(inputs)
    with _writing_to(directory):
        _check_without_trace(directory, _on_record(directory, optional) | targets, sources, force)
        directory.mkdir(parents=True, exist_ok=True)
        with _locked(directory):
            targets = _on_record(directory, optional) | targets
            _check(directory, targets, sources, force)
            with _drafts() as drafts:
                digests = dict.fromkeys(targets) | _draft_all(drafts, directory, contents, private)
                _replace(directory, drafts, list(contents), digests, private, lasting)


def write_unrecorded(path: Path, content: bytes) -> None:
    """For a file whose name is a hash, and so cannot be anyone else's."""
    with _writing_to(path.parent):
        _write_whole(path, content)


def _on_record(directory: Path, patterns: Collection[str]) -> dict[str, Content | None]:
    """The record is a file like any other, and must not lead out of the folder."""
    names = OutputRecord.of(directory).files if patterns and directory.is_dir() else {}
    return {
        name: None
        for name in names
        if any(fnmatchcase(name, each) and name.count("/") == each.count("/") for each in patterns) and "\\" not in name
    }


@contextmanager
def _writing_to(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {directory}: {error.strerror or error}.") from error


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # it imports asyncio, which --help can do without

    try:
        with FileLock(directory / _LOCK_NAME, timeout=_LOCK_SECONDS):
            yield
    except Timeout as error:
        raise InputError(f"Another command is still writing to {directory}. Try again when it ends.") from error


def _check_without_trace(directory: Path, targets: _Targets, inputs: list[Path], force: bool) -> None:
    """A refusal leaves no lock file behind. Where there is one, it may come from another command's half-done write."""
    try:
        _check(directory, targets, inputs, force)
    except (InputError, FileNotFoundError):
        if not os.path.lexists(directory / _LOCK_NAME):
            raise
        with _locked(directory):
            _check(directory, targets, inputs, force)


def _check(directory: Path, targets: _Targets, inputs: list[Path], force: bool) -> None:
    for folder in sorted({directory, *((directory / name).parent for name in targets)}):
        _check_folder(folder)
    record = OutputRecord.of(directory)
    present = [name for name in targets if os.path.lexists(directory / name)]
    for name in present:
        _check_replaceable(directory / name, inputs)
        owner = record.keys.get(name)
        if owner and owner not in targets and (directory / owner).exists():
            raise InputError(f"{directory / name} is the key of {directory / owner}. Choose another --out.")
    for name in () if force else present:
        if objection := _objection(directory / name, record.files.get(name, []), targets[name]):
            raise InputError(
                f"{directory / name} {objection}, and would be lost. Move it, choose another --out, or add --force."
            )


def _check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and the output needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: Permission denied. Choose another --out.")


def _check_replaceable(target: Path, inputs: list[Path]) -> None:
    if not target.is_symlink() and not target.is_file():
        kind = "a folder" if target.is_dir() else "a pipe or device"
        raise InputError(f"{target} is {kind}, and the output needs that name. Choose another --out.")
    for source in inputs:
        with suppress(OSError):  # an input that cannot be found or read is for the reader to report
            if target.samefile(source):
                raise InputError(f"Writing {target} would replace an input. Choose another --out.")


def _objection(target: Path, recorded: list[str], new: Content | None) -> str:
    if target.is_symlink():
        return "is a link that prefaudit did not make"
    if not os.access(target, os.R_OK):
        return "cannot be read (Permission denied)"
    if (held := digest_of_file(target)) not in recorded and (new is None or held != digest(new)):
        return "has been filled in or edited" if recorded else "is not on record as written by prefaudit"
    return "" if target.stat().st_mode & stat.S_IWUSR else "has been made read-only"


def _draft_all(
    drafts: dict[Path, Path], directory: Path, contents: Mapping[str, Content], private: Collection[str]
) -> dict[str, str]:
    """Returns the digest of each."""
    for folder in {(directory / name).parent for name in contents}:
        for left_behind in folder.glob(f"{_DRAFT_PREFIX}*"):
            left_behind.unlink()
    for name, content in contents.items():
        _draft(drafts, directory / name, content, 0o600 if name in private else 0o666)
    return {name: digest_of_file(drafts[directory / name]) for name in contents}


def _replace(
    directory: Path,
    drafts: dict[Path, Path],
    names: list[str],
    digests: Mapping[str, str | None],
    private: Collection[str],
    lasting: Collection[str],
) -> None:
    """Wherever this is killed, each file is whole and on record, and no report lies beside another's key."""
    public = [name for name in names if name not in private]
    record = OutputRecord.of(directory)
    new = {name: [each] for name, each in digests.items() if each and name not in lasting}
    keys = {name: owner for name, owner in record.keys.items() if name not in digests}
    keys |= {name: public[0] for name in private if name in names}
    during = OutputRecord(record.files | {name: record.files.get(name, []) + new[name] for name in new}, keys)
    after = OutputRecord({name: each for name, each in record.files.items() if name not in digests} | new, keys)
    _draft(drafts, directory / RECORD_NAME, after.to_bytes())
    _write_whole(directory / RECORD_NAME, during.to_bytes())
    for name in digests.keys() - {*names, *private}:
        (directory / name).unlink(missing_ok=True)
    if any(_differs(directory / name, digests[name]) for name in private):
        for name in public:
            (directory / name).unlink(missing_ok=True)
    for name in (*private, *public, RECORD_NAME):
        if (target := directory / name) in drafts:
            drafts[target].replace(target)
        else:
            target.unlink(missing_ok=True)


def _differs(path: Path, new: str | None) -> bool:
    return new != (digest_of_file(path) if path.is_file() and os.access(path, os.R_OK) else None)


def _write_whole(path: Path, content: bytes) -> None:
    with _drafts() as drafts:
        _draft(drafts, path, content)
        drafts[path].replace(path)


@contextmanager
def _drafts() -> Iterator[dict[Path, Path]]:
    """By target. Those that were not put in place are removed."""
    drafts: dict[Path, Path] = {}
    try:
        yield drafts
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _draft(drafts: dict[Path, Path], target: Path, content: Content, mode: int = 0o666) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    drafts[target] = target.with_name(_DRAFT_PREFIX + uuid.uuid4().hex)
    drafts[target].touch(mode)
    if isinstance(content, bytes):
        drafts[target].write_bytes(content)
    else:
        with drafts[target].open("wb") as stream:
            content(stream)
