"""Reading a file within a size limit."""

import gzip
import io
import zlib
from collections.abc import Iterator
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
