"""Whether annotators who do not follow the panel follow something else: a taste of their own, or one another."""

import numpy as np
from scipy.special import chdtrc, ndtr

from prefaudit.models.reward import FeatureChoice
from prefaudit.models.signal import Says
from prefaudit.models.tastes import taste_design
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

_SIGN_OF_A_VIEW = 0.01
"""Lenient, since it only ever clears someone."""
_TELLING = 1.5
"""Standard errors of agreement that a minority would show, below which silence says nothing."""
_STRONG = 2.3
_CLEARLY_APART = -3.0
"""The log-odds at which someone does not share in a minority's agreement."""


def has_a_view(log: VoteLog, says: Says, suspects: Mask, dissenters: Mask, choice: FeatureChoice) -> Mask:
    """For each of the `suspects`, who are among the `dissenters`."""
    return suspects & (_agree_on_pairs(says, dissenters) | _follow_features(log, says, suspects, dissenters, choice))


def _agree_on_pairs(says: Says, dissenters: Mask) -> Mask:
    """One member's overlap with the others is often too small to tell, so the whole set is heard first."""
    inside, size = dissenters[says.who].astype(float), len(dissenters)
    lead, company = says.by_others(inside * says.vote), says.by_others(inside)
    compared = (1 - inside) @ says.by_others(1 - inside)
    usual = ((1 - inside) * says.vote) @ says.by_others((1 - inside) * says.vote) / max(compared, 1)
    agreement, variance, expected = (
        np.bincount(says.who, inside * values, size)
        for values in (lead * says.vote, (lead * says.vote) ** 2, usual * company)
    )
    alone = ndtr(-agreement / np.sqrt(np.maximum(variance, 1e-9))) < _SIGN_OF_A_VIEW
    # Each comparison is listed under both its votes.
    se = np.sqrt(2 * max(inside @ company, 1))
    as_a_minority = expected.sum() / se
    bar = min(_STRONG, as_a_minority / 2 - 0.5) if as_a_minority >= _TELLING else _STRONG
    belongs = (agreement - expected / 2) * expected / np.maximum(np.bincount(says.who, inside * company, size), 1)
    return alone | ((agreement.sum() / se > bar) & (belongs > _CLEARLY_APART))


def _follow_features(log: VoteLog, says: Says, suspects: Mask, dissenters: Mask, choice: FeatureChoice) -> Mask:
    """Whether items or features predict their votes, by their own other votes or by the other dissenters'."""
    found, entries = np.zeros(len(suspects), dtype=bool), np.flatnonzero(dissenters[says.who])
    theirs, who, weight = log.select(says.row[entries]), says.who[entries], says.weight[entries]
    names, _, design = taste_design(theirs, choice, with_items=(log.whole or log).ordinary.regime == "arena")
    if not names:
        return found
    vote = np.where(theirs.first_is_left, 1, -1) * says.vote[entries]
    if theirs.shown.all():
        vote = vote - (np.bincount(who, weight * vote) / np.maximum(np.bincount(who, weight), 1))[who]
    scale = 1 / np.sqrt(np.maximum(design.power(2).T @ weight, 1e-9))
    together = scale * (design.T @ (weight * vote))
    for code in np.flatnonzero(suspects):
        own = np.flatnonzero(who == code)
        terms = design[own].toarray() * scale * vote[own, None]
        profile = weight[own] @ terms
        backing = terms @ (together - profile)
        with_others = ndtr(-(weight[own] @ backing) / max(np.sqrt(weight[own] @ backing**2), 1e-9))
        found[code] = min(with_others, _steadiness(terms, weight[own])) < _SIGN_OF_A_VIEW
    return found


def _steadiness(terms: Floats, weight: Floats) -> float:
    """The p-value of the terms' sum being so long, were their signs random (Satterthwaite's chi-square)."""
    gram, lengths = terms.T @ (terms * weight[:, None]), np.square(terms).sum(axis=1)
    mean, variance = np.trace(gram), 2 * (np.square(gram).sum() - weight @ lengths**2)
    if variance < 1e-12:
        return 1.0
    return float(chdtrc(2 * mean**2 / variance, 2 * mean / variance * np.square(weight @ terms).sum()))
