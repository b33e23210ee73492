"""Reading a file within a size limit, and as text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

import chardet

from prefaudit.errors import InputError

MOST_EXPANSION = 200
_ANY_EXPANSION_BYTES = 1 << 26
_CHUNK_BYTES = 1 << 24
_DETECTED = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp1256", "cp874", "koi8-r"),
    *("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004"),
)
"""With more to choose from, even Greek or Hebrew, a short Western file is more often misread."""


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file's content as a stream, decompressed if its name ends in .gz."""
    with _reading_errors(), gzip.open(path) if is_gzip(path) else path.open("rb") as stream:
        yield cast(BinaryIO, stream)


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked_size(path: Path, limit: int) -> int:
    """Of what `opened` gives. It keeps nothing, so that a refusal takes no memory."""
    with opened(path) as stream:
        size = path.stat().st_size
        _check_size(size, limit)
        return _expanded_size(stream, size, limit) if is_gzip(path) else size


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, decompressed if its name ends in .gz. It may be a pipe, which can be read only once."""
    with _reading_errors():
        _check_size(path.stat().st_size, limit)
        with path.open("rb") as stream:
            content = b"".join(_chunks(stream, limit))
        if not is_gzip(path):
            return content
        _expanded_size(gzip.GzipFile(fileobj=io.BytesIO(content)), len(content), limit)
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read()


@contextmanager
def _reading_errors() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is truncated or damaged ({error}).") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error


def _expanded_size(stream: BinaryIO | io.BufferedIOBase, packed: int, limit: int) -> int:
    size = 0
    for chunk in _chunks(stream, limit):
        size += len(chunk)
        check_expansion(packed, size)
    return size


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_ANY_EXPANSION_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"the file unpacks to more than the limit of {MOST_EXPANSION} times its size. "
            "If you trust it, unpack it or save it as CSV."
        )


def _chunks(stream: BinaryIO | io.BufferedIOBase, limit: int) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        _check_size(size, limit)
        yield chunk


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"the file holds more than the limit of {limit >> 20:,} MiB.")


def decode(content: bytes) -> str:
    return decode_as(content, None)[0]


def decode_as(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and the name of its encoding, which is detected unless it is given."""
    # chardet names no encoding for ASCII with many control characters.
    name = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_DETECTED)["encoding"]
        or "utf-8"
    )
    try:
        return content.decode(name).removeprefix("\ufeff"), name
    except UnicodeError as error:
        place = f" at byte {error.start + 1:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(f"the text is not valid {name}{place}. Save it as UTF-8.") from error


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"Unknown --encoding {name!r}. Use a name such as utf-8, windows-1252, cp1251, gbk or shift-jis."
        ) from error
