"""Reading within a size limit, and writing that never leaves half a file or replaces an input."""

import gzip
import io
import uuid
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from charset_normalizer import from_bytes

from prefaudit.errors import InputError

MOST_EXPANSION = 200
_ANY_EXPANSION_BYTES = 1 << 26
_CHUNK_BYTES = 1 << 24


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, decompressed if its name ends in .gz."""
    try:
        _check_size(path.stat().st_size, limit)
        with path.open("rb") as stream:
            content = b"".join(_chunks(stream, limit))
        if path.suffix.lower() != ".gz":
            return content
        # A first pass keeps nothing, so that a refusal takes no memory.
        size = 0
        for chunk in _chunks(gzip.GzipFile(fileobj=io.BytesIO(content)), limit):
            size += len(chunk)
            check_expansion(len(content), size)
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is truncated or damaged ({error}).") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_ANY_EXPANSION_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"the file unpacks to more than the limit of {MOST_EXPANSION} times its size. "
            "If you trust it, unpack it or save it as CSV."
        )


def _chunks(stream: io.BufferedIOBase, limit: int) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        _check_size(size, limit)
        yield chunk


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"the file holds more than the limit of {limit >> 20:,} MiB.")


def decode(content: bytes) -> str:
    # A one-character sample leaves the choice to what decodes: judged by looks, UTF-8 with emoji loses to cp1252.
    match = from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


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
