"""Reward models, surface-only and full, and their predictions on votes that they did not train on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from prefaudit.progress import Progress, silent
from prefaudit.reward import content_features, estimators
from prefaudit.reward.curves import curves, curves_of_gaps, products
from prefaudit.reward.folds import BUCKETS, split
from prefaudit.reward.item_traits import ItemTraits, item_traits
from prefaudit.reward.options import RewardOptions
from prefaudit.reward.ridge import Outcomes, RewardModel, compact, difference, typical_gap
from prefaudit.reward.surface_features import surface_features
from prefaudit.reward.words import CHARACTERS_READ_PER_TEXT, Words
from prefaudit.stats.grades import Grades
from prefaudit.text import listed, short_name
from prefaudit.votes.arrays import Floats, Mask, distinct
from prefaudit.votes.log import VoteLog

LEAST_VOTES = 50
RESPONSES_PER_FEATURE = 10
"""With fewer, and the same responses in training and test, features can serve as their names."""
MOST_ROWS = 100_000
MOST_CHARACTERS = 30_000_000
MOST_VECTOR_ENTRIES = 30_000_000
_FOLDS = 5
_FEW_PROMPTS = 10
_WORTH_A_BEND = 2.0
"""The gain in held-out log-likelihood that it takes to leave the straight line."""


@dataclass(frozen=True)
class HeldOut:
    cross_fitted: Floats
    """For estimates: log-odds that left wins, by five folds. Tests on pooled folds misstate their error."""
    log_odds: Floats
    """For tests: the same from one model, which never saw the holdout half."""
    rewards: Floats
    """That model's rewards, with a row for each side."""
    uses_grades: bool = False

    def take(self, rows: Mask) -> "HeldOut":
        return HeldOut(self.cross_fitted[rows], self.log_odds[rows], self.rewards[:, rows], self.uses_grades)


@dataclass(frozen=True, eq=False)
class RewardModels:
    log: VoteLog
    in_holdout: Mask
    surface_features: pd.DataFrame
    surface: HeldOut | None
    full: HeldOut
    full_inputs: list[str]
    lead: Floats
    """The full logistic regression's cross-fitted log-odds. Annotators are judged by these, whatever the estimator,
    and no grade has a say in them."""
    estimator: str
    """The name of the user's own, if the full model is one."""
    held_out_by: str
    responses_are_new: bool
    traits: ItemTraits
    sampled_rows: int | None
    has_grades: bool

    def take(self, rows: Mask) -> "RewardModels":
        return replace(
            self,
            log=self.log.select(rows),
            in_holdout=self.in_holdout[rows],
            surface_features=self.surface_features[np.tile(rows, 2)],
            surface=self.surface and self.surface.take(rows),
            full=self.full.take(rows),
            lead=self.lead[rows],
        )

    @cached_property
    def decisive(self) -> "RewardModels":
        return self.take(self.log.decisive)

    @cached_property
    def holdout(self) -> "RewardModels":
        """The decisive votes of the holdout half."""
        return self.take(self.log.decisive & self.in_holdout)

    def describe(self) -> str:
        sample = f" They use a random sample of {self.sampled_rows:,} rows, for speed." if self.sampled_rows else ""
        own = f" The full model is your {self.estimator} instead." if self.estimator else ""
        opening = f"Reward models are logistic regressions on decisive votes, held out by {self.held_out_by}."
        return f"{opening}{own}{self._about_grades()}{sample}"

    def _about_grades(self) -> str:
        models = {"the full model": self.full, "the surface-only model": self.surface}
        if graded := listed([name for name, model in models.items() if model and model.uses_grades]):
            return f" The grades help {graded} to predict who wins held-out votes, and are used there."
        if not self.has_grades:
            return ""
        if self.estimator:
            return " It is not given the grades."
        return " The grades are not used, since they are not shown to help predict who wins held-out votes."


def fit_reward_models(
    log: VoteLog, options: RewardOptions, progress: Progress = silent, *, words: Words | None = None
) -> RewardModels | None:
    """None with too few votes, or nothing to learn from. Without `words`, both models see only the surface."""
    if log.informative.votes < LEAST_VOTES:
        return None
    usable, surface_only = trainable(log), words is None
    entries = 2 * content_features.vector_entries(log, options.content)
    sampled = sample(usable, min(MOST_ROWS, MOST_VECTOR_ENTRIES // max(1, entries)))
    folds = split(sampled)
    in_holdout = folds.bucket >= BUCKETS // 2
    progress("Measuring surface features")
    surface = surface_features(folds.log, options.surface)
    traits = item_traits(folds, surface)

    progress("Training reward models on surface features")
    grades = Grades.of_log(folds.log, folds.log.weight)
    untrained = RewardModel(Outcomes(folds.log.left_credit, folds.log.weight, folds.bucket, grades), ~in_holdout)
    straight, bent, for_pairs = _surface_models(untrained, surface, traits)
    surface_only_model = _held_out(for_pairs) if straight.scales else None
    # The full model stands for a plain one, and bends only on request.
    full = bent if options.nonlinear else straight
    offered = {"surface features": sparse.csr_array(surface.to_numpy(float))} if straight.scales else {}
    for name, block in _content_blocks(folds.log, surface, words, options, log.ordinary.regime) if words else ():
        progress(f"Training reward models on {name}")
        if typical_gap(block := sparse.csr_array(block)):
            # Only the user's own estimator needs a block again.
            full, offered[name] = full.with_block(name, block), None if options.estimator is None else block
    if not offered:
        return None
    full = for_pairs if surface_only_model and surface_only else full
    logistic = surface_only_model if surface_only_model and surface_only else _held_out(full)
    estimator = None if surface_only else options.estimator
    return RewardModels(
        log=folds.log,
        in_holdout=in_holdout,
        surface_features=surface,
        surface=surface_only_model,
        full=logistic if estimator is None else _held_out_by(estimator, untrained, list(offered.values())),
        full_inputs=list(offered),
        lead=_cross_fit(full) if logistic.uses_grades else logistic.cross_fitted,
        estimator="" if estimator is None else estimators.name_of(estimator),
        held_out_by=folds.unit,
        responses_are_new=folds.responses_are_new,
        traits=traits,
        sampled_rows=None if sampled is usable else len(sampled),
        has_grades=grades is not None,
    )


def _surface_models(
    untrained: RewardModel, surface: pd.DataFrame, traits: ItemTraits
) -> tuple[RewardModel, RewardModel, RewardModel]:
    """Straight lines; with curves and products too; and with terms for the pair, which are no reward for a response."""
    straight = bent = untrained.with_block("surface features", surface.to_numpy(float))
    free = surface.drop(columns=list(traits.kept_straight))
    if not straight.scales or free.empty:
        return straight, straight, straight
    for name, bend in (("curves", curves), ("products", products)):
        bent = bent.with_block(name, bend(free), _WORTH_A_BEND)
    return straight, bent, bent.with_block("curves of gaps", curves_of_gaps(free), _WORTH_A_BEND)


def _held_out(model: RewardModel) -> HeldOut:
    design, outcomes = compact(difference(model.features)), model.with_grades().outcomes
    rewards = outcomes.train(design, model.tuning)(model.features)
    return HeldOut(outcomes.cross_fit(design, _FOLDS), difference(rewards), rewards.reshape(2, -1), outcomes.slope > 0)


def _cross_fit(model: RewardModel) -> Floats:
    return model.outcomes.cross_fit(compact(difference(model.features)), _FOLDS)


def _held_out_by(estimator: Any, untrained: RewardModel, blocks: list[Any]) -> HeldOut:
    """It gets every block, since it may find a use for one that a straight line cannot."""
    outcomes, learner = untrained.outcomes, partial(estimators.learn, estimator)
    features = estimators.input_for(
        estimator, sparse.hstack([block / typical_gap(block) for block in blocks], format="csr")
    )
    design = difference(features)
    predict = outcomes.train(design, untrained.tuning, learner)
    rewards = estimators.rewards_by_play(predict, features, np.flatnonzero(np.tile(untrained.tuning, 2)))
    return HeldOut(outcomes.cross_fit(design, _FOLDS, learner), predict(design), rewards.reshape(2, -1))


def trainable(log: VoteLog) -> VoteLog:
    return log.ordinary.select(~log.ordinary.identical)


def sample(log: VoteLog, most_rows: int = MOST_ROWS) -> VoteLog:
    """The log itself, unless it has too many rows or too much text to train on quickly."""
    share = most_rows / max(1, len(log))
    if log.has("left_text"):
        codes, texts = log.shared_texts
        lengths = texts.lengths[np.flatnonzero(np.bincount(codes.ravel()))]
        characters = np.minimum(lengths, CHARACTERS_READ_PER_TEXT).sum()
        share = min(share, MOST_CHARACTERS / max(1, characters))
    if share >= 1:
        return log
    return log.select(np.random.default_rng(0).random(len(log))[np.argsort(log.standard_order)] < share)


def _content_blocks(
    log: VoteLog, surface: pd.DataFrame, words: Words, options: RewardOptions, regime: str
) -> Iterator[tuple[str, Any]]:
    columns = content_features.numeric_columns(log, options.content).to_numpy(float)
    yield "feature columns", columns
    for name in options.content:
        if content_features.vector_entries(log, [name]):
            yield f"the vectors in {short_name(name)}", content_features.vectors(log, name)
    if regime == "arena":
        yield "items", content_features.item_indicators(log)
    numeric = np.hstack([surface.to_numpy(float), columns])
    if options.nonlinear and numeric.size:
        yield "a kernel map of the numeric features", content_features.kernel_map(numeric)
    if not log.has("left_text"):
        return
    if options.featuriser is not None:
        codes, texts = log.texts
        features = estimators.featurise(options.featuriser, texts)
        yield f"the features of your {estimators.name_of(options.featuriser)}", features[codes.ravel()]
        return
    if regime == "rlhf" and log.has("prompt") and distinct(log.prompt) <= _FEW_PROMPTS:
        yield "opening words by prompt and place", content_features.placed_words(log)
    sides = words.places(log).ravel()
    yield "words", words.singles[sides]
    yield "word pairs", words.of_size(2)[sides]
