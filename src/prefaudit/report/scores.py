"""The leaderboard for a terminal or a pipe."""

import math

from rich.table import Table
from rich.text import Text

from prefaudit.models.leaderboard import Leaderboard
from prefaudit.text import short_names, spreadsheet_cell


def scores_table(board: Leaderboard) -> Table:
    table = board.table
    extras = [name for name, usual in (("component", 1), ("status", "ok")) if (table[name] != usual).any()]
    shown = Table(box=None, header_style="bold")
    shown.add_column("item", overflow="fold")
    for name in ("score", "se", "low", "high", "votes", *extras):
        shown.add_column(name, justify="left" if name == "status" else "right", no_wrap=True)
    for item, row in zip(short_names(table.index), table.itertuples(), strict=True):
        numbers = [
            f"{number:.3f}" if math.isfinite(number) else "" for number in (row.score, row.se, row.low, row.high)
        ]
        shown.add_row(Text(item), *numbers, f"{row.votes:,}", *(str(getattr(row, name)) for name in extras))
    return shown


def scores_csv(board: Leaderboard) -> str:
    table = board.table.rename(index=spreadsheet_cell)
    return table.to_csv(lineterminator="\n", float_format="%.10g")
