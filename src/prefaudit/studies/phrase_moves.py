"""How the phrases that win or lose moved between two logs.

A phrase is listed because it stood out in one log, which alone would make it look changed. So each interval is wide
enough to hold for all the words that were searched at once (Bonferroni). A prompt that is in both logs is one cluster,
and the luck that they share cancels.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from prefaudit.numerals import fixed
from prefaudit.reward.gains import Baseline
from prefaudit.reward.models import sample, trainable
from prefaudit.reward.phrases import Phrase, Phrases, find_phrases
from prefaudit.reward.words import EDGE, Words, holds_words
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.studies.matching import Keys, Matching
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct
from prefaudit.votes.clusters import ENOUGH_UNITS
from prefaudit.votes.log import VoteLog, linked_groups

FALSE_ALARM_RATE = 0.05
_MOST_NAMED = 3


class Change(NamedTuple):
    """A gain is None in a log that has the phrase too seldom to measure it, and so is its difference."""

    old: Metric | None
    new: Metric | None
    difference: Metric | None

    @property
    def is_shown(self) -> bool:
        return bool(self.difference and self.difference.excludes(0))


@dataclass(frozen=True)
class PhraseMove:
    text: str
    words: frozenset[str]
    kind: str
    gain: Change
    """Its share of wins, less what length predicts."""
    share: Change
    """Of the decisive votes, those where just one side has it."""

    @property
    def has_moved(self) -> bool:
        return self.gain.is_shown or self.share.is_shown

    def describe(self) -> str:
        (old, new, _), (was, now, _) = self.gain, self.share
        if self.gain.is_shown and old and new:
            return f'"{self.text}" went from a gain of {_points(old)} points to {_points(new)}'
        gain = f", with a gain of {_points(known)} points," if (known := new or old) else ""
        return f'"{self.text}"{gain} went from {was and was.shown} of votes to {now and now.shown}'

    def to_dict(self) -> dict[str, Any]:
        return {"phrase": self.text, "kind": self.kind, "moved": self.has_moved} | {
            name: {key: metric and metric.to_dict() for key, metric in change._asdict().items()}
            for name, change in (("gain", self.gain), ("share", self.share))
        }


def _points(gain: Metric) -> str:
    return fixed(100 * gain.value, 0, "+")


def describe_moves(moves: list[PhraseMove]) -> str:
    moved: list[PhraseMove] = []
    for move in moves:
        # A phrase takes its words with it.
        if move.has_moved and not any(move.words <= earlier.words for earlier in moved):
            moved.append(move)
    if moved:
        rest = f"; and {len(moved) - _MOST_NAMED} more moved" if len(moved) > _MOST_NAMED else ""
        return (
            f"Among the phrases that win or lose: {'; '.join(each.describe() for each in moved[:_MOST_NAMED])}{rest}."
        )
    return "No phrase that wins or loses is shown to have moved." if moves else ""


def phrase_moves(old: VoteLog, new: VoteLog, matching: Matching) -> list[PhraseMove] | None:
    """Those that moved come first. None unless both logs have texts, and enough votes to search."""
    if not (old.has("left_text") and new.has("left_text")):
        return None
    counted = [Words(sample(trainable(log))) for log in (old, new)]
    searches = [
        found for log, words in zip((old, new), counted, strict=True) if (found := find_phrases(log.informative, words))
    ]
    if len(searches) < 2:
        return None
    keys = [
        each.take(log.places_of(search.log))
        for each, log, search in zip((matching.old, matching.new), (old, new), searches, strict=True)
    ]
    clusters = _clusters(searches, keys)
    sides = [
        _Side(search.log, words, cluster, np.isin(own.pair, other.pair))
        for search, words, cluster, own, other in zip(searches, counted, clusters, keys, keys[::-1], strict=True)
    ]
    # Each word of either log could have been listed, with two differences.
    alpha = FALSE_ALARM_RATE / max(1, 2 * sum(len(search.tested.value) for search in searches))
    phrases = {each.words: each for search in searches for each in search.found}
    moves = [_move(phrase, sides, alpha) for phrase in phrases.values()]
    return sorted(moves, key=lambda move: (not move.has_moved, -_labels_moved(move)))


class _Side:
    """The votes that were searched in one log."""

    def __init__(self, log: VoteLog, words: Words, cluster: Ints, is_shared: Mask) -> None:
        self.baseline, self.cluster, self.is_shared = Baseline(log), cluster, is_shared
        self._texts, self._places, self._present = words.texts, words.places(log), sparse.csc_array(words.present)
        self._columns = {run: column for column, run in enumerate(words.runs)}

    def mark(self, phrase: Phrase) -> Floats:
        """1 where only the left side has it, and -1 where only the right."""
        # Searching every text for every phrase would take longer than all the rest.
        column = self._columns.get(phrase.words[:2])
        likely = np.arange(len(self._texts)) if column is None else self._present[:, [column]].indices
        holds = np.zeros(len(self._texts))
        holds[likely] = holds_words(self._texts[likely], phrase.words)
        return holds[self._places[0]] - holds[self._places[1]]


class _Ratio(NamedTuple):
    """A statistic that is one sum over a log's votes, divided by another."""

    above: Floats
    below: Floats


def _clusters(searches: list[Phrases], keys: list[Keys]) -> list[Ints]:
    """Each log's own clusters, joined where the logs share a prompt or, with few prompts, a pair."""
    old, new = (search.units for search in searches)
    units = np.concatenate([old, new + old.max() + 1])
    by_prompt = all(distinct(each.prompt) >= ENOUGH_UNITS for each in keys)
    links = np.concatenate([each.prompt if by_prompt else each.pair for each in keys])
    return np.split(linked_groups(units, links + units.max() + 1)[units], [len(old)])


def _move(phrase: Phrase, sides: list[_Side], alpha: float) -> PhraseMove:
    gains, shares, of_gain, of_share, coins = [], [], [], [], []
    for side in sides:
        baseline, weight = side.baseline, side.baseline.log.weight
        mark = side.mark(phrase)
        gain, own = baseline.gain(mark), baseline.unexplained(mark)
        gains.append(Metric.of("Gain", "points", gain[0]) if math.isfinite(gain.by_pair[0]) else None)
        shares.append(Metric("Votes where one side has it", "share", weight @ np.abs(mark) / weight.sum()))
        of_gain.append(_Ratio(baseline.residual * own, weight * mark * own))
        of_share.append(_Ratio(weight * np.abs(mark), weight))
        coins.append(weight * own**2 / 4)
    usual = _pooled(of_share)
    share = _difference(sides, of_share, [usual * (1 - usual) * each.below for each in of_share])
    moved = Metric.of("Change in gain", "points", _difference(sides, of_gain, coins), alpha) if all(gains) else None
    return PhraseMove(
        phrase.text,
        frozenset(phrase.words) - {EDGE},
        phrase.kind,
        Change(gains[0], gains[1], moved),
        Change(shares[0], shares[1], Metric.of("Change in share", "points", share, alpha)),
    )


def _pooled(ratios: list[_Ratio]) -> float:
    return float(sum(each.above.sum() for each in ratios) / sum(each.below.sum() for each in ratios))


def _difference(sides: list[_Side], ratios: list[_Ratio], variances: list[Floats]) -> Estimate:
    """New less old. `variances` are those of each vote's `above`, were it independent of the rest.

    The spread is taken about the pooled value, as in a score test, so that a short run of wins does not look certain.
    """
    pooled, size = _pooled(ratios), max(side.cluster.max() for side in sides) + 1
    value, shifts, least = 0.0, np.zeros(size), 0.0
    for sign, side, (above, below), variance in zip((-1, 1), sides, ratios, variances, strict=True):
        value += sign * above.sum() / below.sum()
        shifts += sign * np.bincount(side.cluster, above - pooled * below, size) / below.sum()
        # Nothing cancels on pairs that one log has alone. The half is two more coin flips.
        least += (variance[~side.is_shared].sum() + 0.5) / below.sum() ** 2
    return Estimate(value, math.sqrt(least), math.sqrt(shifts @ shifts))


def _labels_moved(move: PhraseMove) -> float:
    """The change in the share of labels that the phrase decides."""
    old, new = (
        gain.value * share.value if gain and share else 0.0
        for gain, share in zip(move.gain[:2], move.share[:2], strict=True)
    )
    return abs(new - old)
