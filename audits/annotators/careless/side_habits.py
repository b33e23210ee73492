"""Who picks one side far more often than a habit, or the placement of their pairs, explains."""

import numpy as np
from scipy.special import expit, ndtr, ndtri

from prefaudit.audits.core.context import Context
from prefaudit.stats.agreement import from_others
from prefaudit.stats.records import Records
from prefaudit.votes.arrays import Floats

ONE_SIDED = 0.75
"""Honest side habits stay well short of this share."""
_STRONG = 0.7
BALANCED_PANEL = 0.65
_USUAL_SDS, _LEAST_SD = 3.0, 0.15
"""Habits reach so many of the panel's standard deviations from its middle."""
_LEAST_PANEL, _LEAST_VOTES = 5, 20


def side_clicking(context: Context, left: Records) -> Floats:
    """The p-value, by annotator code."""
    log = context.log
    rest_share = (left.hits.sum() - left.hits + 1) / (left.tries.sum() - left.tries + 2)
    randomised = log.equals("display_order", "randomised").all()
    placed = np.full(len(left.tries), 0.5) if randomised else _share_by_placement(context)
    p_values = []
    for side, records, rest, expected in ((1, left, rest_share, placed), (-1, left.misses, 1 - rest_share, 1 - placed)):
        against = Records.of(log, 1 - context.agrees_with_evidence, (context.expected_side == -side) & log.decisive)
        agreeing = Records.of(log, context.agrees_with_evidence, (context.expected_side == side) & log.decisive)
        # Someone with a view, even a contrary one, picks this side on only one of these two kinds of pair.
        regardless = against.estimable & agreeing.estimable & (against.rate > 0.5) & (agreeing.rate > 0.5)
        no_evidence = ~against.estimable & ~agreeing.estimable
        panel_is_balanced = (np.fmin(rest, records.typical) <= BALANCED_PANEL) & (log.panel_size > 1)
        explained = records.rate - expected < (records.rate - 0.5) / 2
        unexplained = randomised | (panel_is_balanced & (regardless | no_evidence) & ~explained)
        always = np.where(unexplained | ~records.estimable, records.above(ONE_SIDED), 1.0)
        p_values.append(np.fmin(always, _beyond_the_panel(records, expected)))
    return np.minimum(1, 2 * np.minimum(*p_values))


def left_by_placement(context: Context) -> Floats:
    """For each vote, how often others, or else the model, pick the response that was on the left. NaN if unknown."""
    log, lead = context.log, context.model_lead
    backing, votes = from_others(
        log, np.column_stack([log.first_credit, np.ones(len(log))]) * (log.weight * log.decisive)[:, None]
    ).T
    for_first = backing / np.maximum(votes, 1)
    share = np.where(votes > 0, np.where(log.first_is_left, for_first, 1 - for_first), expit(lead))
    known = (votes > 0) | ((lead != 0) & (context.regime == "arena"))
    return np.where(known, share, np.nan)


def _share_by_placement(context: Context) -> Floats:
    log, share = context.log, left_by_placement(context)
    placed = Records.of(log, share, ~np.isnan(share) & log.decisive & log.shown)
    return np.where(placed.estimable, placed.rate, np.nan)


def _beyond_the_panel(records: Records, expected: Floats) -> Floats:
    """Where the panel's habits are mild, a strong one stands out although it is short of one-sided."""
    busy = records.tries >= _LEAST_VOTES
    if busy.sum() < _LEAST_PANEL:
        return np.full(len(busy), np.nan)
    # On this scale, which is log-odds near a half, the noise of a share does not depend on its size.
    lean, noise = _stretched(records.rate), 4 / np.maximum(records.tries, 1)
    middle = np.median(lean[busy])
    spread = np.sqrt(max(_LEAST_SD**2, np.median((((lean - middle) / ndtri(0.75)) ** 2 - noise)[busy])))
    excess = lean - np.maximum(_stretched(expected), max(middle, 0.0))
    # Either far out among the habits, or known to be past where habits end.
    distance = np.maximum(excess / np.sqrt(spread**2 + noise), (excess - _USUAL_SDS * spread) / np.sqrt(noise))
    return np.where(busy, np.where(records.rate >= _STRONG, ndtr(-distance), 1.0), np.nan)


def _stretched(share: Floats) -> Floats:
    return 2 * np.arcsin(np.clip(2 * share - 1, -1, 1))
