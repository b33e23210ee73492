"""The tables that an audit writes, which hold no votes. A user's file may have the same name, so columns decide."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prefaudit.errors import InputError
from prefaudit.readers.columns.names import plain

SCORECARD_FILE, PAGES_FOLDER = "annotators.csv", "annotator-pages"
REVIEW_FILE, REVIEW_KEY_FILE, REVIEW_ID = "review.csv", "review-key.json", "prefaudit_pair"
_SCORECARD_MARK = "panel_gold_accuracy"
_OPENING_BYTES = 2000


def is_own_table(path: Path) -> bool:
    """Also a copy of one under another name."""
    with suppress(OSError):
        if path.suffix.lower() in (".csv", ".tsv") and path.is_file():
            with path.open("rb") as stream:
                header = stream.readline(_OPENING_BYTES)
            return REVIEW_ID.encode() in header or _SCORECARD_MARK.encode() in header
    return False


def refuse_own_table(columns: Iterable[str]) -> None:
    names = set(map(plain, columns))
    if plain(REVIEW_ID) in names:
        raise InputError("this is an audit's list of pairs to review, and holds no votes. Give it to design.")
    if plain(_SCORECARD_MARK) in names:
        raise InputError("this is an audit's scorecard of annotators, and holds no votes.")
