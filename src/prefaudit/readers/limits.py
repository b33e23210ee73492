"""How large an input may be. Each limit is checked before the memory that it guards is taken."""

from prefaudit.errors import InputError

MOST_LOG_BYTES = 32 << 30
"""Of all the files of one log, unpacked."""
MOST_BYTES = 2 << 30
"""Of a file that is read whole, and of the text that a small file may turn into."""
MOST_LINE_CHARACTERS = 1 << 26
MOST_COLUMNS = 10_000
MOST_ROWS = 50_000_000
MOST_CELLS = 200_000_000
MOST_SHEET_CELLS = 20_000_000
MOST_LEVELS = 64
MOST_RANKED = 200
MOST_VOTES = 20_000_000
"""Of votes that are made from other rows: ratings, rankings and the like."""


def check_table(rows: int, columns: int) -> None:
    """Empty cells count: a few wide rows among many short ones take the memory of a full table."""
    check_count(columns, MOST_COLUMNS, "columns")
    check_count(rows, MOST_ROWS, "rows")
    check_count(rows * columns, MOST_CELLS, "cells")


def check_count(number: int, most: int, things: str) -> None:
    if number > most:
        raise InputError(f"the table has {number:,} {things} or more; the limit is {most:,}.")


def check_unpacked(size: int, most: int = 0) -> None:
    """`most` raises the limit for a file that is large to begin with."""
    if size > (most := min(max(most, MOST_BYTES), MOST_LOG_BYTES)):
        raise InputError(f"unpacked, the table holds more than the limit of {most >> 20:,} MiB.")


def check_log(size: int) -> None:
    if size > MOST_LOG_BYTES:
        raise InputError(f"with this file, the log holds more than the limit of {MOST_LOG_BYTES >> 20:,} MiB.")
