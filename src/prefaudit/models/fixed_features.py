"""Surface features that never change for an item, such as a model's size.

Where the same items are in training and test, a model can use such features as the items' names. They have only as many
observations as there are items, so they are tested against the items' scores and not against the votes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from prefaudit.models.content_features import difference
from prefaudit.models.curves import products
from prefaudit.models.folds import Split
from prefaudit.models.logistic import fit_logistic
from prefaudit.votes.arrays import Floats, Ints, first_rows
from prefaudit.votes.log import VoteLog

_LEVEL_OF_A_BEND = 0.002
_ITEMS_PER_BEND = 150
"""With fewer for each feature, the test can miss a bend that is worth five points of accuracy."""


@dataclass(frozen=True)
class FixedFeatures:
    names: tuple[str, ...] = ()
    p_straight: float = 1.0
    """The chance that unrelated features would explain the items' scores this well."""
    may_bend: bool = False
    may_hide_a_bend: bool = False

    @property
    def kept_straight(self) -> list[str]:
        return [] if self.may_bend else list(self.names)


def fixed_features(folds: Split, surface: pd.DataFrame) -> FixedFeatures:
    log, values = folds.log, surface.to_numpy(float)
    recurring = [log.items] if log.ordinary.regime == "arena" else []
    for codes in recurring if folds.responses_are_new else [*recurring, log.responses]:
        rows = first_rows(codes.ravel())
        if (is_fixed := (values == values[rows][codes.ravel()]).all(axis=0)).any():
            return _tested(surface.iloc[rows, is_fixed], _scores(log, codes, len(rows)))
    return FixedFeatures()


def _scores(log: VoteLog, codes: Ints, size: int) -> Floats:
    design = difference(sparse.eye_array(size, format="csr")[codes[:, log.decisive].ravel()])
    return fit_logistic(design, log.left_credit[log.decisive], log.weight[log.decisive])


def _tested(features: pd.DataFrame, scores: Floats) -> FixedFeatures:
    constant, values = np.ones((len(scores), 1)), features.to_numpy(float)
    straight = np.hstack([constant, values])
    powers = [np.column_stack([column**2, column**3]) for column in np.clip(values, -3, 3).T]
    bends = [*powers, *(column[:, None] for column in products(features).T)]
    may_bend = min(_p_of_adding(bend, straight, scores) for bend in bends) * len(bends) < _LEVEL_OF_A_BEND
    bendable = int((features.nunique() > 2).sum())
    return FixedFeatures(
        tuple(features),
        _p_of_adding(values, constant, scores),
        may_bend,
        not may_bend and len(scores) < _ITEMS_PER_BEND * bendable,
    )


def _p_of_adding(terms: Floats, base: Floats, scores: Floats) -> float:
    """The F test of nested least-squares fits."""
    (before, base_rank), (after, rank) = (_misfit(design, scores) for design in (base, np.hstack([base, terms])))
    added, spare = rank - base_rank, len(scores) - rank
    if not (added and spare and after < before):
        return 1.0
    return float(stats.beta.cdf(after / before, spare / 2, added / 2))


def _misfit(design: Floats, scores: Floats) -> tuple[float, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(design, scores)
    return float(np.sum((scores - design @ coefficients) ** 2)), int(rank)
