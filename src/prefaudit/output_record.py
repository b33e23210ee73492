"""An output folder's hidden record of what prefaudit wrote there. It is a stored format."""

import hashlib
import io
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from prefaudit.errors import InputError
from prefaudit.text import excerpt

RECORD_NAME = ".prefaudit-outputs.json"
SCHEMA_VERSION = 1

Content = bytes | Callable[[BinaryIO], object]
"""A file's bytes or, for a large one, a function that writes them. It must write the same each time it is called."""


class _Hashing(io.RawIOBase):
    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return len(data)


def digest(content: Content) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with io.BufferedWriter(sink := _Hashing()) as stream:
        content(stream)
    return sink.hash.hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass
class OutputRecord:
    """It holds names within the folder and no times, so the folder can be moved or copied."""

    files: dict[str, list[str]] = field(default_factory=dict)
    """The SHA-256 of each file. While a file is being replaced, both its old and its new content are listed."""
    keys: dict[str, str] = field(default_factory=dict)
    """The file that each private file belongs to."""

    @classmethod
    def of(cls, directory: Path) -> "OutputRecord":
        """A missing or damaged record vouches for nothing."""
        path = directory / RECORD_NAME
        try:
            stored = json.loads(path.read_bytes())
            version = int(stored["schema_version"])
            if version <= SCHEMA_VERSION:
                return cls(
                    {name: list(map(str, digests)) for name, digests in stored["files"].items()},
                    {name: str(owner) for name, owner in stored["keys"].items()},
                )
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            return cls()
        raise InputError(f"{path} has format version {excerpt(version)}. Upgrade prefaudit, or choose another --out.")

    def to_bytes(self) -> bytes:
        return json.dumps({"schema_version": SCHEMA_VERSION, **asdict(self)}, indent=1, sort_keys=True).encode() + b"\n"
