"""The best and the worst rank that each item may really have, within its component.

As in Mogstad, Romano, Shaikh and Wilhelm (2023), the range comes from testing an item's gap to every other, and it has
95% confidence for that item alone. A rank needs only how many items are better, and not which, so the tests are
combined by Simes's inequality: the bound is the size of the largest set of rivals that it cannot reject.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtr, stdtrit

from prefaudit.ranking.gaps import GapErrors
from prefaudit.stats.estimate import Z_95
from prefaudit.votes.arrays import Floats, Ints

_TAIL = 0.025
_LEVELS = _TAIL * np.append(expit(np.arange(-12, 4.1, 0.5)), 1)
"""Each p-value is rounded up to one of these, so that counts can stand in for a sort of all the pairs."""


def rank_ranges(table: pd.DataFrame, errors: GapErrors | None) -> list[pd.arrays.IntegerArray]:
    """The best and the worst, for a `table` in the order of the items' codes. An item with no rival has none."""
    component = table["component"].to_numpy()
    rivals = np.bincount(component)[component] - 1
    low, high = _limits(table, errors)
    # For each level and item, how many rivals are shown to be better, and how many to be worse.
    shown = np.zeros((2, len(_LEVELS), len(table)), dtype=np.int64)
    if errors is None or len(errors.items) < len(table):
        shown += _apart(low, high, component)
    if errors is not None:
        items = errors.items
        if len(items) < len(table):
            shown[..., items] -= _apart(low[:, items], high[:, items], component[items])
        shown[..., items] += _by_gaps(errors, component[items])
    not_better, not_worse = (_most_in_doubt(counts, rivals) for counts in shown)
    fewest_ahead, most_ahead = _coherent(rivals - not_better, not_worse, component)
    return [pd.arrays.IntegerArray(1 + ahead, rivals == 0) for ahead in (fewest_ahead, most_ahead)]


def _coherent(best: Ints, worst: Ints, component: Ints) -> tuple[Ints, Ints]:
    """No item is sure of a place that is in another's range, so such an item's own range grows by one that way."""
    sizes = np.bincount(component)
    start = (sizes.cumsum() - sizes)[component]
    opened, closed = (np.bincount(start + ends, minlength=len(component)) for ends in (best, worst))
    spans_next = (opened - closed).cumsum() > 0
    is_sure = best == worst
    return best - (is_sure & spans_next[start + best - 1]), worst + (is_sure & spans_next[start + worst])


def _most_in_doubt(shown: Ints, rivals: Ints) -> Ints:
    """The most rivals that may all lie on the other side of an item.

    Among the `n` least convincing rivals, all but `left` are shown at some level. Simes's test rejects the `n` if that
    level is at most `_TAIL * (n - left) / n`.
    """
    left = rivals - shown
    rejected_from = np.ceil(left[:-1] / (1 - _LEVELS[:-1, None] / _TAIL)).min(axis=0)
    return np.where(left[-1] == 0, 0, np.minimum(rejected_from - 1, rivals)).astype(np.int64)


def _by_gaps(errors: GapErrors, component: Ints) -> Ints:
    items = errors.items
    lead = errors.leads(items[:, None], items[None, :])
    upper, lower = np.nonzero((lead > Z_95 * errors.se) & (component[:, None] == component))
    p_values = stdtr(errors.df[upper, lower], -lead[upper, lower] / errors.se[upper, lower])
    level, cells = np.searchsorted(_LEVELS, p_values), (len(_LEVELS) + 1) * len(items)
    counts = np.array([np.bincount(level * len(items) + item, minlength=cells) for item in (lower, upper)])
    return counts.reshape(2, -1, len(items))[:, :-1].cumsum(axis=1)


def _limits(table: pd.DataFrame, errors: GapErrors | None) -> tuple[Floats, Floats]:
    """Each score's one-sided limits at each level. They serve where a gap has no error of its own."""
    # Past the limit of an item that never lost, the odds of such a run fall at least e-fold with each log-odds.
    further = (logit(_TAIL) - logit(_LEVELS))[:, None]
    low, high = table["low"].fillna(-np.inf).to_numpy() - further, table["high"].fillna(np.inf).to_numpy() + further
    if errors is not None and len(errors.items) < len(table):
        scored = table["score"].notna().to_numpy()
        df, kind = np.unique(np.floor(4 * errors.of_scores.df[scored]) / 4, return_inverse=True)
        margin = -stdtrit(df, _LEVELS[:, None])[:, kind] * errors.of_scores.se[scored]
        low[:, scored] = errors.scores.min(axis=0)[scored] - margin
        high[:, scored] = errors.scores.max(axis=0)[scored] + margin
    return low, high


def _apart(low: Floats, high: Floats, component: Ints) -> Ints:
    """How many intervals of its component lie wholly above each item's, and how many wholly below."""
    sizes = np.bincount(component)
    ends = sizes.cumsum()[component]
    # With the limits squeezed into a stretch of the line for each component, one sort serves them all.
    low, high = np.arctan([low, high]) + 4.0 * component
    above = [ends - np.searchsorted(np.sort(lows), highs, "right") for lows, highs in zip(low, high, strict=True)]
    below = [np.searchsorted(np.sort(highs), lows) for lows, highs in zip(low, high, strict=True)]
    return np.array([above, below - (ends - sizes[component])])
