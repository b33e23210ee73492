"""The intervals of a leaderboard's scores, and the notes on them."""

import numpy as np
import pandas as pd

from prefaudit.ranking.scales import Scale
from prefaudit.ranking.uncertainty import Uncertainty
from prefaudit.stats.estimate import floor_share, margin_of_error
from prefaudit.text import counted, listed, short_names
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.clusters import Clusters
from prefaudit.votes.log import VoteLog


def _se_and_margin(errors: Uncertainty, which: slice, votes: pd.Series, clusters: Clusters) -> tuple[Floats, Floats]:
    clustered, independent = errors.clustered.se[which], errors.independent_se[which]
    if clusters:
        independent = independent * floor_share(votes)
    return np.maximum(clustered, independent), margin_of_error(clustered, errors.clustered.df[which], independent)


def typical_margin_of_rest(table: pd.DataFrame, errors: Uncertainty, clusters: Clusters) -> float:
    _, margin = _se_and_margin(errors, slice(-len(errors.rest), None), table["votes"].iloc[errors.rest], clusters)
    return float(np.median(margin))


def barely_measured_note(table: pd.DataFrame, weak: pd.Index, rest: Ints, margin_of_rest: float, scale: Scale) -> str:
    names = [
        f"{name} ({counted(votes, 'vote')})"
        for name, votes in zip(short_names(weak), table["votes"][weak], strict=True)
    ]
    note, shown = f"Barely measured: {listed(names)}.", (table["high"] - table["score"]).iloc[rest].median()
    if not np.isfinite(margin_of_rest):
        return note
    note += f" Among the other {counted(len(rest), 'item')}, a typical score is known to ±{scale.gap(margin_of_rest)}."
    if round(shown, 2) > round(margin_of_rest, 2):
        zero = scale.mean or "zero"
        note += f" Their intervals are wider, ±{scale.gap(shown)}, because {zero} is the mean of all the scores."
    return note


def add_intervals(table: pd.DataFrame, errors: Uncertainty, clusters: Clusters, scored: Mask) -> None:
    se, margin = _se_and_margin(errors, slice(len(table)), table["votes"], clusters)
    table.loc[scored, "se"] = se[scored]
    table["low"], table["high"] = table["score"] - margin, table["score"] + margin


def clusters_note(log: VoteLog, rows: Mask, clusters: Clusters) -> str:
    """What the intervals allow for, given the rows that the scores rest on."""
    blanks = {way: log.count(rows & ~log.filled(way)) for way in ("annotator", "prompt") if way in clusters.ways}
    told = [f"the {way} is blank in {counted(votes, 'vote')}" for way, votes in blanks.items() if votes]
    if not told:
        return clusters.describe()
    return (
        f"{clusters.describe()} {listed(told).capitalize()}. Blanks are not taken to match one another, "
        "so the intervals are optimistic if many of them do."
    )
