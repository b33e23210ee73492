"""The parts of a log that are looked at by themselves: criteria, voters, groups, subsets and weeks."""

import math

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.numerals import plain
from prefaudit.text import excerpt, listed
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, quantile_bins
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import FEW_VOTERS, VoteLog
from prefaudit.votes.pseudonyms import hide_addresses

MOST_PARTS = 30
HEAVY_SHARE = 0.1
_MOST_CATEGORIES = 12
"""A group column with more different numbers is a quantity, such as age."""
_BANDS = 4
_MOST_PERIODS = 12


def criteria(log: VoteLog) -> dict[str, VoteLog]:
    """A log for each question that was asked. With one question, its name is empty."""
    if distinct(log.codes("criterion")) > MOST_PARTS:
        raise InputError(
            f"The log has {distinct(log.codes('criterion')):,} criteria, past the limit of {MOST_PARTS}. "
            "Choose one with --criterion NAME or, if the column is only a note, ignore it with --map criterion=."
        )
    return {name: log.apart(rows) for name, rows in by_value(log, "criterion").items()} or {"": log}


def require_one_criterion(log: VoteLog) -> None:
    if log.codes("criterion").any():
        names = listed(
            [f"'{excerpt(hide_addresses(name))}'" for name in by_value(log, "criterion")], most=12, joiner="or"
        )
        raise InputError(f"The votes answer several questions, which must not be merged. Add --criterion with {names}.")


def require_one_guideline(log: VoteLog) -> None:
    """A judge that saw a pair under two guidelines was trying them out, and the worse would cancel the better."""
    work = log.ordinary
    if log.by_judge.all() and distinct(work.repeat_group) > distinct(work.annotator_and_pair):
        names = listed([f"'{excerpt(hide_addresses(name))}'" for name in by_value(log, "guideline")], 12, "or")
        raise InputError(
            f"The judges voted on the same pairs under several guidelines. Add --guideline with {names}, or pool them "
            "with --map guideline=."
        )


def by_value(log: VoteLog, column: str) -> dict[str, Mask]:
    """The rows with each value, if there are two or more. The rarest of very many are taken together."""
    codes = log.codes(column)
    if not codes.any():
        return {}
    names = log.column(column).iloc[first_rows(codes)].astype(TEXT).fillna("(none)").tolist()
    largest = np.sort(np.argsort(-np.bincount(codes, log.weight), kind="stable")[:MOST_PARTS])
    rest = {"(the rest)": ~np.isin(codes, largest)} if len(names) > MOST_PARTS else {}
    return {names[code]: codes == code for code in largest} | rest


def by_voter(log: VoteLog, codes: Ints) -> dict[str, Mask]:
    return {name: log.annotator == code for name, code in zip(log.annotator_names(codes), codes, strict=True)}


def judges(log: VoteLog) -> dict[str, Mask]:
    return by_voter(log, np.unique(log.annotator[log.by_judge]))


def heavy_voters(log: VoteLog) -> dict[str, Mask]:
    """People with a tenth of the votes, unless they cast them all."""
    votes = np.bincount(log.annotator, log.weight * (log.filled("annotator") & ~log.by_judge))
    return by_voter(log, np.flatnonzero((votes >= HEAVY_SHARE * log.votes) & (votes < log.votes)))


def crowd(log: VoteLog) -> dict[str, Mask]:
    """Everyone but the heavy voters, if those cast a good part of the votes and the rest are still a crowd."""
    rest = ~np.logical_or.reduce([np.zeros(len(log), dtype=bool), *heavy_voters(log).values()])
    is_worth_a_look = log.count(~rest) >= 2 * HEAVY_SHARE * log.votes and distinct(log.annotator[rest]) > FEW_VOTERS
    return {"everyone else": rest} if is_worth_a_look else {}


def group_quantity(log: VoteLog) -> Floats | None:
    """Each vote's group as a number, where the groups are values of a quantity."""
    codes = log.codes("group")
    if distinct(codes) <= _MOST_CATEGORIES:
        return None
    values = log.column("group").iloc[first_rows(codes)]
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
    return numbers[codes] if np.isfinite(numbers).sum() >= 0.9 * values.notna().sum() else None


def groups(log: VoteLog) -> dict[str, Mask]:
    """A quantity is cut into bands."""
    quantity = group_quantity(log)
    if quantity is None:
        return by_value(log, "group")
    known = np.isfinite(quantity)
    bands = _bands(quantity, log.weight, known, _BANDS)
    named = {f"{plain(quantity[rows].min())} to {plain(quantity[rows].max())}": rows for rows in bands}
    return named | ({} if known.all() else {"(none)": ~known})


def weeks(log: VoteLog) -> dict[str, Mask]:
    """As many periods as the log spans weeks, with equal numbers of votes."""
    if not log.has("time"):
        return {}
    time, known = log.column("time"), log.filled("time")
    days = (time - time.min()).dt.total_seconds().to_numpy(float) / 86_400
    periods = _bands(days, log.weight, known, min(_MOST_PERIODS, max(1, math.ceil(np.nanmax(days) / 7))))
    named = {f"{time[rows].min():%Y-%m-%d} to {time[rows].max():%Y-%m-%d}": rows for rows in periods}
    return named if len(named) > 1 else {}


def _bands(values: Floats, weight: Floats, known: Mask, most: int) -> list[Mask]:
    band = np.full(len(values), -1)
    band[known] = quantile_bins(values[known], weight[known], most)
    return [band == code for code in range(band.max() + 1)]
