"""How annotators are named in a report, which may be shared."""

import re

from prefaudit.votes.arrays import Ints, first_rows
from prefaudit.votes.log import VoteLog

_ADDRESS = re.compile(r"[^@\s]@[^@\s]+\.[a-z]{2}|\d{1,3}(\.\d{1,3}){3}|([0-9a-f]{0,4}:){2}[0-9a-f]{1,4}", re.IGNORECASE)


def annotator_name(log: VoteLog, row: int) -> str:
    """The name of whoever cast this vote. An e-mail or IP address gives way to the number of their first vote."""
    name = log.table["annotator"].iloc[row] if "annotator" in log.table else None
    if not isinstance(name, str):
        return "unnamed annotator"
    if not _ADDRESS.search(name[:500]):
        return name
    return f"annotator of vote {(log.whole or log).equals('annotator', name).argmax() + 1}"


def annotator_names(log: VoteLog, codes: Ints | slice = slice(None)) -> list[str]:
    """By annotator code."""
    return [annotator_name(log, row) for row in first_rows(log.annotator)[codes]]
