"""The votes of several files as one table."""

from collections import Counter

import pandas as pd

from prefaudit.readers.columns.spare_columns import in_every_file
from prefaudit.readers.values.ids import unify_numbers_between
from prefaudit.votes.copies import LEAST_ROWS_OF_A_COPY
from prefaudit.votes.schema import COLUMNS, Provenance


def concatenate(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """With one record of how they were all read."""
    parts = [Provenance.of(table) for table in tables]
    if len(tables) > 1:
        unify_numbers_between(tables)
        tables = _with_copies_marked(tables)
        # Ballots are often numbered by row, and so would clash between files.
        tables = [
            table.assign(ballot=f"{number}/" + table["ballot"]) if "ballot" in table else table
            for number, table in enumerate(tables, 1)
        ]
    rows_used = sum(part.rows_used or len(table) for part, table in zip(parts, tables, strict=True))
    combined = pd.concat(tables, ignore_index=True)
    if "count" in combined:
        combined["count"] = combined["count"].fillna(1).astype("int64")
    return Provenance(
        simulated=any(part.simulated for part in parts),
        columns={role: name for part in reversed(parts) for role, name in part.columns.items()},
        unused=list(dict.fromkeys(name for part in parts for name in part.unused)),
        skipped=dict(sum((Counter(part.skipped) for part in parts), Counter())),
        skipped_answers=dict(sum((Counter(part.skipped_answers) for part in parts), Counter())),
        skips=dict(sum((Counter(part.skips) for part in parts), Counter())),
        formats=list(dict.fromkeys(title for part in parts for title in part.formats)),
        rows_used=None if rows_used == len(combined) else rows_used,
        case_kept=len(parts) == 1 and parts[0].case_kept,
        finished=all(part.finished for part, table in zip(parts, tables, strict=True) if len(table)),
        order_given=all(part.order_given for part in parts),
        possible_scores=next((part.possible_scores for part in parts if part.possible_scores), []),
        could_fill=in_every_file([part.could_fill for part in parts]),
    ).attach(combined)


def _with_copies_marked(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """A file with the same votes as an earlier one, in any order, is that file under another name."""
    sizes, marked = Counter(map(len, tables)), []
    seen: dict[int, int] = {}
    for number, table in enumerate(tables, 1):
        first = number
        if len(table) >= LEAST_ROWS_OF_A_COPY and sizes[len(table)] > 1:
            rows = pd.util.hash_pandas_object(table[[name for name in COLUMNS if name in table]], index=False)
            # Only a file whose rows vary can be known by them.
            first = seen.setdefault(rows.to_numpy().sum(), number) if rows.nunique() > 3 else number
        marked.append(table if first == number else table.assign(copy_of=f"file {first}"))
    return marked
