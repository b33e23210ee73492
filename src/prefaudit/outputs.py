"""Writing that never leaves half a file or replaces an input."""

import uuid
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from prefaudit.errors import InputError


def check_targets(directory: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder that cannot take these files, or where one of them would replace an input."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, and the output needs a folder. Choose another --out.")
    sources = [source for source in inputs if source.exists()]
    for target in (directory / name for name in names):
        if target.is_dir():
            raise InputError(f"{target} is a folder, and the output needs that name. Choose another --out.")
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"Writing {target} would replace an input. Choose another --out.")


def write_files(
    directory: Path, contents: Mapping[str, bytes], inputs: Iterable[Path] = (), private: Collection[str] = ()
) -> None:
    """Write every file under a temporary name first, so that a failure leaves the earlier files as they were."""
    drafts: dict[str, Path] = {}
    try:
        check_targets(directory, contents, inputs)
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            drafts[name] = directory / f".{name}.{uuid.uuid4().hex}.tmp"
            drafts[name].touch(0o600 if name in private else 0o666)
            drafts[name].write_bytes(content)
        for name, draft in drafts.items():
            draft.replace(directory / name)
    except OSError as error:
        raise InputError(f"Cannot write to {directory}: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
