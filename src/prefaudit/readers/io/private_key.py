"""The key to a report's pseudonyms, read back."""

import csv
import io
import re
from pathlib import Path

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.io.folders import KEY_FILE


def private_key_beside(report_file: Path) -> dict[str, str]:
    """From pseudonym to id. It is empty if there is no key."""
    path = report_file.with_name(KEY_FILE)
    if not path.is_file():
        return {}
    lines = io.StringIO(files.decode(files.read_bytes(path, limits.MOST_BYTES)), newline="")
    try:
        # The apostrophe kept a spreadsheet from running the id as a formula.
        return {row["pseudonym"]: re.sub("^'(?=[=+@-])", "", row["id"]) for row in csv.DictReader(lines, restval="")}
    except (KeyError, csv.Error):
        raise InputError(f"{path} is no longer as `audit` wrote it. Restore it, or move it away.") from None
