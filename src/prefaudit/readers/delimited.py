"""CSV and TSV, with any usual separator, a title above the header, and blank rows."""

import csv
import io
from collections import Counter
from contextlib import suppress
from itertools import islice

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.names import plain
from prefaudit.readers.source import Source

_SEPARATORS = ",;\t|"
_HEADER_LINES = 50
_HEADER_CHARACTERS = 1 << 20
MOST_COLUMNS = 10_000


def read_delimited(text: str, header_names: frozenset[str]) -> Source:
    if text[:10_000].count("\0") > 1:
        raise InputError("this is a binary file, not CSV, TSV, JSON, JSON Lines or Parquet.")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="")
    separator, title_lines = _find_header(text[:_HEADER_CHARACTERS], header_names)
    body = list(islice(lines, title_lines, None))
    try:
        source = _parse(body, separator, title_lines, quoted=True)
    except csv.Error as error:
        # Plain TSV has no quoting, so a cell may begin with a quotation mark.
        if separator != "\t" or len({line.count("\t") for line in body if line.strip()}) > 1:
            raise InputError(str(error)) from error
        source = _parse(body, separator, title_lines, quoted=False)
    return source


def read_headerless(text: str, separator: str, header: list[str]) -> Source:
    return _parse([separator.join(header), *io.StringIO(text, newline="")], separator, -1, quoted=False)


def _find_header(start: str, names: frozenset[str]) -> tuple[str, int]:
    """The separator and line with the most known column names; failing that, the first of the widest lines."""
    best, found = (0, 0), (",", 0)
    for number, line in enumerate(islice(io.StringIO(start, newline=""), _HEADER_LINES)):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                known = len({plain(cell) for cell in cells} & names)
                # A row of votes holds one known name, such as the winner `left`; a header holds more.
                fitness = (known, 0) if known > 1 else (0, min(3, sum(bool(cell.strip()) for cell in cells)))
                if fitness > best:
                    best, found = fitness, (separator, number)
        if best[0] >= 3:
            break
    return found


def _parse(lines: list[str], separator: str, title_lines: int, *, quoted: bool) -> Source:
    # Spaces after a separator are padding if the header has them too; otherwise they belong to the text.
    padded = f"{separator} " in lines[0]
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=padded,
        strict=not padded,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows: dict[int, list[str]] = {}
    skipped: Counter[str] = Counter()
    short_rows: list[int] = []
    line = title_lines + 1
    try:
        header = next(reader)
        width = max((index + 1 for index, name in enumerate(header) if name.strip()), default=0)
        if width > MOST_COLUMNS:
            raise InputError(f"the table has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
        line = title_lines + reader.line_num + 1
        for cells in reader:
            if not any(map(str.strip, cells)):
                skipped["blank row"] += 1
            elif cells == header:
                skipped["repeated header"] += 1
            elif len(cells) > width and any(map(str.strip, cells[width:])):
                raise InputError(
                    f"line {line} has {len(cells)} cells and the header has {width}. "
                    f"Put quotation marks round any cell that contains {separator!r}."
                )
            else:
                if len(cells) < width:
                    short_rows.append(line)
                rows[line] = cells if len(cells) == width else (cells + [""] * width)[:width]
            line = title_lines + reader.line_num + 1
    except csv.Error as error:
        problem = "the file looks truncated" if "end of data" in str(error) else "a quotation mark is misplaced"
        raise csv.Error(f"line {line}: a quoted cell does not end properly; {problem}.") from error
    if rows and short_rows == [next(reversed(rows))] and not lines[-1].endswith(("\n", "\r")):
        raise InputError(f"line {short_rows[0]} stops before its last cell; the file looks truncated.")
    return Source(pd.DataFrame(list(rows.values()), list(rows), header[:width], dtype="str"), "line", skipped)
