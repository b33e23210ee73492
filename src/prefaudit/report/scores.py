"""The leaderboard for a terminal or a pipe, and the words that the page shares with them."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import Finding
from prefaudit.ranking.dropping import LEVEL
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.text import counted, listed, short_names, spreadsheet_cell

_COUNTS = ("wins", "ties", "losses")


def rigged(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """The flags for collusion, by criterion."""
    found = findings.get("collusion")
    each = (found.criteria or {"": found}) if found else {}
    return {criterion: finding for criterion, finding in each.items() if finding.verdict == "flag"}


def who_leads(leaderboard: Leaderboard) -> str:
    """The leader, and whether another item's range of ranks reaches first place. Empty if no item has a score."""
    return " ".join(filter(None, [_leader(leaderboard), _too_new(leaderboard)])) if len(leaderboard.ranked) else ""


def who_leads_if_rigged(leaderboard: Leaderboard) -> str:
    """The same with no word of confidence, which colluding votes would void."""
    leaders = [f"With their votes, {_highest(leaderboard)[0]}."] if len(leaderboard.ranked) else []
    return " ".join(filter(None, [*leaders, _too_new(leaderboard)]))


def _too_new(leaderboard: Leaderboard) -> str:
    """Which items are provisional. Empty if none is."""
    new = leaderboard.table[leaderboard.table["provisional"]]
    if new.empty:
        return ""
    names = [f"{name} ({counted(n, 'vote')})" for name, n in zip(short_names(new.index), new["votes"], strict=True)]
    has, one = ("has", "it") if len(new) == 1 else ("have", "one of them")
    could_lead = f", though {one} could be first" if (new["best_rank"] == 1).any() else ""
    return f"{listed(names, 3)} {has} too few votes to be placed{could_lead}."


def _highest(leaderboard: Leaderboard) -> tuple[str, pd.Index]:
    table, ranked = leaderboard.table, leaderboard.ranked
    leaders = ranked.index[ranked["score"] >= ranked["score"].iloc[0] - LEVEL]
    where = " in the largest component" if table["component"].max() > 1 else ""
    where += " among the items with enough votes" if table["provisional"].any() else ""
    opening = f"{listed(short_names(leaders), 2)} {'has' if len(leaders) == 1 else 'share'} the highest score{where}"
    return opening, leaders


def _leader(leaderboard: Leaderboard) -> str:
    table, ranked, (opening, leaders) = leaderboard.table, leaderboard.ranked, _highest(leaderboard)
    contends = (table["component"] == 1) & (table["best_rank"] == 1) & ~table["provisional"]
    could_lead = table.index[contends].drop(leaders, errors="ignore")
    if could_lead.empty:
        return f"{opening}, and is first with 95% confidence." if ranked["worst_rank"].iloc[0] == 1 else f"{opening}."
    if len(could_lead) > 3:
        return f"{opening}, but any of {counted(len(could_lead), 'other item')} could be first."
    return f"{opening}, but {listed(short_names(could_lead), joiner='or')} could be first."


def rank_range(best: Any, worst: Any) -> str:
    return "" if pd.isna(best) else f"{best:,}" if best == worst else f"{best:,}\N{EN DASH}{worst:,}"


def scores_table(leaderboard: Leaderboard, decimals: int = 3) -> Group:
    """The judges' scores have a table of their own, since one line has no room for both."""

    def number(value: float) -> str:
        return f"{value:.{decimals}f}" if math.isfinite(value) else ""

    table, names = leaderboard.table, short_names(leaderboard.table.index)
    extras = [name for name, usual in (("component", 1), ("status", "ok")) if (table[name] != usual).any()]
    shown = _items_table()
    for name in ("rank", "score", "se", "low", "high", *_COUNTS, *extras):
        shown.add_column(name, justify="left" if name == "status" else "right", no_wrap=True)
    for item, row in zip(names, table.itertuples(), strict=True):
        shown.add_row(
            Text(item + " (provisional)" * row.provisional),
            rank_range(row.best_rank, row.worst_rank),
            *map(number, (row.score, row.se, row.low, row.high)),
            *(f"{getattr(row, name):,}" for name in _COUNTS),
            *(str(getattr(row, name)) for name in extras),
        )
    if leaderboard.judges.columns.empty:
        return Group(shown)
    beside = _items_table()
    for judge in short_names(leaderboard.judges, 20):
        beside.add_column(Text(judge), justify="right", overflow="fold")
    for item, scores in zip(names, leaderboard.judges.to_numpy(), strict=True):
        beside.add_row(Text(item), *map(number, scores))
    return Group(shown, "", "Each judge's scores:", beside)


def _items_table() -> Table:
    table = Table(box=None, header_style="bold", collapse_padding=True, pad_edge=False)
    table.add_column("item", overflow="fold")
    return table


def scores_csv(leaderboard: Leaderboard) -> str:
    table = leaderboard.with_judges.rename(index=spreadsheet_cell, columns=spreadsheet_cell)
    return table.to_csv(lineterminator="\n", float_format="%.10g")
