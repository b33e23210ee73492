"""Linear reward models, trained with scikit-learn on the difference between two responses' features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from prefaudit.models.folds import BUCKETS, Split, split
from prefaudit.models.surface_features import surface_differences
from prefaudit.progress import Progress, silent
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

LEAST_VOTES = 50
MOST_ROWS = 100_000
MOST_CHARACTERS = 30_000_000
_CHARACTERS_READ_PER_TEXT = 20_000
_FOLDS = 5
_PRIOR_SDS = (0.03, 0.1, 0.3, 1.0, 3.0)


@dataclass(frozen=True)
class HeldOut:
    """Log-odds that left wins, each from a model that did not train on that vote."""

    cross_fitted: Floats
    """For estimates: every vote, by five folds."""
    holdout: Floats
    """For tests: one model's predictions on the half it never saw. Tests on pooled folds misstate their error."""


@dataclass(frozen=True)
class RewardModels:
    split: Split
    in_holdout: Mask
    surface_features: pd.DataFrame
    surface: HeldOut | None
    full: HeldOut
    full_inputs: list[str]
    sampled: bool

    @property
    def log(self) -> VoteLog:
        return self.split.log

    def describe(self) -> str:
        sample = f" They use a random sample of {len(self.log):,} rows, for speed." if self.sampled else ""
        return (
            f"Models are logistic regressions on decisive votes, held out by {self.split.unit} in five folds.{sample}"
        )


def training_votes(log: VoteLog) -> VoteLog:
    return log.ordinary.select(log.ordinary.decisive & ~log.ordinary.identical)


def fit_reward_models(
    log: VoteLog, named_features: Sequence[str] = (), progress: Progress = silent
) -> RewardModels | None:
    """None when there are too few votes, or nothing to learn from."""
    usable = training_votes(log)
    if usable.votes < LEAST_VOTES:
        return None
    sample = _sample(usable)
    folds = split(sample)
    progress("Measuring surface features")
    surface = surface_differences(folds.log, named_features)
    blocks = {"surface features": sparse.csr_array(surface.to_numpy())} if surface.shape[1] else {}
    if log.ordinary.regime == "arena":
        blocks["items"] = _difference(sparse.eye_array(len(folds.log.item_names), format="csr"), folds.log.items)
    if folds.log.has("left_text"):
        progress("Counting words")
        blocks |= _content_blocks(folds.log)
    if not blocks:
        return None

    trainer = _Trainer(folds)
    surface_model, design = None, None
    for name, block in blocks.items():
        progress(f"Training reward models on {name}")
        design = trainer.with_best_prior(design, block)
        if name == "surface features":
            surface_model = trainer.held_out(design)
    return RewardModels(
        folds, trainer.in_holdout, surface, surface_model, trainer.held_out(design), list(blocks), sample is not usable
    )


def _sample(log: VoteLog) -> VoteLog:
    share = MOST_ROWS / len(log)
    if log.has("left_text"):
        share = min(
            share,
            MOST_CHARACTERS / max(1, np.minimum(log.texts[1].str.len(), _CHARACTERS_READ_PER_TEXT).to_numpy().sum()),
        )
    return log if share >= 1 else log.select(np.random.default_rng(0).random(len(log)) < share)


def _difference(features: Any, sides: np.ndarray) -> Any:
    return features[sides[0]] - features[sides[1]]


def _content_blocks(log: VoteLog) -> dict[str, Any]:
    codes, texts = log.texts
    blocks = {}
    for name, size in (("words", 1), ("word pairs", 2)):
        vectoriser = HashingVectorizer(ngram_range=(size, size), binary=True, norm=None, alternate_sign=False)
        present = sparse.csr_array(vectoriser.transform(texts.str[:_CHARACTERS_READ_PER_TEXT]))
        # What occurs in one or two texts cannot be both learnt and tested.
        block = _difference(present[:, np.flatnonzero(present.sum(axis=0) > 2)], codes)
        if block.nnz:
            blocks[name] = block / np.sqrt(block.nnz / len(log))
    return blocks


class _Trainer:
    def __init__(self, folds: Split) -> None:
        self._bucket, self._weight = folds.bucket, folds.log.weight
        self._sign = 2 * folds.log.left_credit - 1
        self.in_holdout = folds.bucket >= BUCKETS // 2

    def with_best_prior(self, design: Any, block: Any) -> Any:
        """Add a block of features at the scale, and so the penalty, that predicts best. The holdout has no say."""
        best, least_loss = design, np.inf if design is None else self._validation_loss(design)
        for prior_sd in _PRIOR_SDS:
            candidate = prior_sd * block if design is None else sparse.hstack([design, prior_sd * block], format="csr")
            loss = self._validation_loss(candidate)
            if loss < least_loss:
                best, least_loss = candidate, loss
            elif prior_sd > _PRIOR_SDS[1]:
                break
        return best

    def held_out(self, design: Any) -> HeldOut:
        everything = np.ones(len(self._bucket), dtype=bool)
        holdout = design[self.in_holdout] @ self._train(design, ~self.in_holdout)
        return HeldOut(self._cross_fit(design, everything, _FOLDS), holdout)

    def _validation_loss(self, design: Any) -> float:
        rows = ~self.in_holdout
        margins = (self._sign * self._cross_fit(design, rows, 3))[rows]
        return float(self._weight[rows] @ np.logaddexp(0, -margins))

    def _cross_fit(self, design: Any, rows: Mask, folds: int) -> Floats:
        log_odds = np.zeros(len(rows))
        for fold in range(folds):
            tested = rows & (self._bucket % folds == fold)
            log_odds[tested] = design[tested] @ self._train(design, rows & ~tested)
        return log_odds

    def _train(self, design: Any, rows: Mask) -> Floats:
        if rows.sum() < 2:
            return np.zeros(design.shape[1])
        # Without an intercept, turning a row round leaves the loss as it is. Turning every other one makes sure
        # of two classes, which a chosen/rejected file lacks.
        target = np.resize([1.0, -1.0], rows.sum())
        turned = sparse.diags_array(self._sign[rows] * target) @ design[rows]
        model = LogisticRegression(fit_intercept=False, max_iter=2000, tol=1e-5)
        return model.fit(turned, target, sample_weight=self._weight[rows]).coef_[0]


def credit(log_odds: Floats, left_credit: Floats) -> Floats:
    """1 for a right prediction and 0 for a wrong one. Equal scores get a half."""
    return 0.5 + np.sign(log_odds) * (left_credit - 0.5)
