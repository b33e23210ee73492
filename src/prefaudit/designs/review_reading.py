"""Reading an audit's review.csv as the pairs of the next round. The file chooses the pairs, and its key has them."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from prefaudit import files
from prefaudit.actions.quoting import restored
from prefaudit.actions.review_key import ListedPair, ReviewKey, checksum
from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.io.folders import KEY_FILE
from prefaudit.readers.io.own_tables import REVIEW_ID, REVIEW_KEY_FILE
from prefaudit.readers.io.private_key import private_key_beside
from prefaudit.readers.source import Source
from prefaudit.readers.values.cells import as_id, as_number
from prefaudit.text import listed
from prefaudit.votes.dtypes import TEXT

REVIEW_COLUMNS = ("rank", "action", REVIEW_ID)


def is_review(source: Source) -> bool:
    if source.column(REVIEW_ID) is None and all(source.column(name) is not None for name in ("action", "chance_wrong")):
        raise InputError(f"this is an audit's review without the ids of its pairs. Restore the column {REVIEW_ID}.")
    return source.column(REVIEW_ID) is not None


def read_review(source: Source, path: Path | None, key: ReviewKey | None) -> tuple[pd.DataFrame, ReviewKey]:
    """The rows to send, best first, in a vote log's columns. `source` is told of the others."""
    from prefaudit.actions.suspects import ACTIONS, CHECK_GOLD, RULE  # it imports every audit's libraries

    if source.column("action") is None:
        raise InputError("this review has no column action, which says what to send. Restore it.")
    if not len(source.cells):
        raise InputError("this review lists no pair.")
    ids, action = as_id(source.get(REVIEW_ID), source).str.lower(), as_id(source.get("action"), source).str.lower()
    source.refuse(action, action.notna() & ~action.isin(ACTIONS), f"is not {listed(ACTIONS, joiner='or')}.")
    key = key or _find_key(set(ids.dropna()), path)
    reasons = {"not in the review's key": ~ids.isin(list(key.pairs)), "no action": action.isna()}
    reasons |= {"needs a ruling": action == RULE, "gold to check": action == CHECK_GOLD}
    for reason, rows in reasons.items():
        source.skip(rows[source.cells.index], reason)
    source.kept = as_number(source.get("rank"), source).sort_values(kind="stable").index
    pairs = [key.pairs[name] for name in ids[source.kept]]
    if pairs and not any("left_text" in pair.cells for pair in pairs):
        raise InputError(
            "the audited log had no texts, so there is nothing to show. Audit it with its texts, or pick these pairs "
            "from your own file by their task ids."
        )
    return _rows(pairs, key), key


def _rows(pairs: list[ListedPair], key: ReviewKey) -> pd.DataFrame:
    table = pd.DataFrame([{name: restored(cell, key.ids) for name, cell in pair.cells.items()} for pair in pairs])
    needed = ["left_text", "right_text", "prompt", "prompt_text"]
    table = table.reindex(columns=list(dict.fromkeys([*table, *needed]))).astype(TEXT)
    for name in {"left", "right", "subset", "criterion"}.intersection(table):
        table[name] = table[name].map(key.real, na_action="ignore").astype(TEXT)
    scores = {f"{side}_score": [pair.scores[place] for pair in pairs] for place, side in enumerate(("left", "right"))}
    return table.assign(kind="ordinary", first="left", **scores)


def _find_key(ids: set[str], path: Path | None) -> ReviewKey:
    """The nearest of those that have the most of these pairs."""
    best, most, problems = None, 0, []
    for candidate in dict.fromkeys(each.absolute() for each in _candidates(path) if each.is_file()):
        try:
            key = ReviewKey.parse(files.decode(files.read_bytes(candidate, limits.MOST_BYTES)))
        except InputError as error:
            problems.append(f" {candidate}: {error}")
            continue
        if (held := len(ids & key.pairs.keys())) > most:
            best, most = (key, candidate), held
        if most == len(ids):
            break
    if best is None:
        raise InputError(
            f"the texts of this review's pairs are in the {REVIEW_KEY_FILE} that was written with it. Put that beside "
            f"this file, or run the audit again.{''.join(problems[:5])}"
        )
    return _with_ids(*best)


def _with_ids(key: ReviewKey, path: Path) -> ReviewKey:
    """The next round's answers must count for the ids behind the pseudonyms."""
    if not key.ids_checksum:
        return key
    ids = private_key_beside(path)
    if checksum(ids) != key.ids_checksum:
        raise InputError(
            f"{path} has pseudonyms. Put the same audit's {KEY_FILE} beside it, unedited, or run the audit again."
        )
    return key.model_copy(update={"ids": ids})


def _candidates(path: Path | None) -> Iterator[Path]:
    for folder in (*([path.parent] if path else ()), Path()):
        yield folder / REVIEW_KEY_FILE
        # A later audit knows of more votes.
        yield from sorted(folder.glob(f"*/{REVIEW_KEY_FILE}"), key=lambda each: -each.lstat().st_mtime)
