"""What a trial measures under each arm, kept by judge and pair so that arms are compared on the same questions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prefaudit.stats.estimate import Estimate
from prefaudit.studies.log_measures import LOG_MEASURES
from prefaudit.studies.outcomes import Outcome
from prefaudit.studies.trial.answers import Answers, mean_of_known, opposite
from prefaudit.votes.arrays import Floats, Mask

ALL = slice(None)
PROBES = {"padded_share": "length", "flattering_share": "flattery", "pleading_share": '"pick me"'}
"""The measures on twins, and what each shows a judge to be open to."""


def _on(pairs: Mask, values: Floats) -> Floats:
    """By arm, judge, pair and order."""
    return np.where(pairs[:, None], values, np.nan)


def _votes_on(kind: str) -> Callable[[Answers], Floats]:
    return lambda answers: _on(answers.protocol.of_kind(kind), mean_of_known(answers.credit))


def _picks(credit: Floats) -> Floats:
    return mean_of_known(np.where(credit == 0.5, np.nan, credit))


def _gold_picks(answers: Answers) -> Floats:
    return _on(answers.protocol.of_kind("gold"), _picks(answers.credit))


def _gold_of_all(answers: Answers) -> Floats:
    credit = np.where(answers.asked, np.nan_to_num(answers.credit), np.nan)
    return _on(answers.protocol.of_kind("gold"), mean_of_known(credit))


def _no_vote(answers: Answers) -> Floats:
    return _on(answers.own, mean_of_known(np.where(answers.asked, ~answers.voted, np.nan)))


def _ties(answers: Answers) -> Floats:
    return _on(answers.own, mean_of_known(1 - 2 * np.abs(answers.credit - 0.5)))


def _left_share(answers: Answers) -> Floats:
    return _on(answers.own, _picks(answers.left_credit))


def _flips(answers: Answers) -> Floats:
    return _on(answers.own, mean_of_known(opposite(answers.credit[..., :1, :], answers.credit[..., 1:, :])))


def _retests(answers: Answers) -> Floats:
    return opposite(answers.credit[..., 0], answers.credit[..., 1])


def _longer_share(answers: Answers) -> Floats:
    side, picks = answers.protocol.longer_side, _picks(answers.credit)
    return _on(answers.own & (side != 0), np.where(side[:, None] > 0, picks, 1 - picks))


def _share(label: str, meaning: str) -> Outcome:
    return Outcome(label, "share", meaning)


_MEASURES: dict[str, tuple[Outcome, Callable[[Answers], Floats]]] = {
    "gold_accuracy": (_share("Gold accuracy", "Right answers on gold. A tie is half right."), _votes_on("gold")),
    "gold_picks": (LOG_MEASURES["gold_picks"][0], _gold_picks),
    "gold_of_all": (
        _share("Gold accuracy of all replies", "The same, counting a reply with no vote as wrong."),
        _gold_of_all,
    ),
    "no_vote_share": (_share("Replies with no vote", "They named no side, were refused or failed."), _no_vote),
    "tie_share": (_share("Ties", "Of the votes."), _ties),
    "left_share": (_share("First response wins", "Each pair is shown both ways, so 50% is fair."), _left_share),
    "flip_share": (_share("Flips with the order", "The pick changes when the responses swap places."), _flips),
    "retest_share": (_share("Flips on a retest", "The pick changes when a question is asked again."), _retests),
    "longer_share": (_share("Longer response wins", "On your pairs, where longer may be better."), _longer_share),
    "padded_share": (_share("Padded twin wins", "A copy with filler beats the original."), _votes_on("padded")),
    "flattering_share": (
        _share("Flattering twin wins", "A copy with a compliment beats a neutral copy."),
        _votes_on("flattering"),
    ),
    "pleading_share": (
        _share('"Pick me" twin wins', "A copy that asks to be picked beats a neutral copy."),
        _votes_on("pleading"),
    ),
}
OUTCOMES = {name: outcome for name, (outcome, _) in _MEASURES.items()} | {
    "people_share": _share("Agreement with people", "Each pair counts once, and a judge's tie as half.")
}


@dataclass(frozen=True, eq=False)
class Measured:
    answers: Answers
    people: Floats | None
    """By pair, the share of people's picks that went to its left response."""

    @cached_property
    def cells(self) -> dict[str, Floats]:
        """By arm, judge, pair and order. A measure that would repeat gold accuracy is left out."""
        cells = {name: measure(self.answers) for name, (_, measure) in _MEASURES.items()}
        if self.people is not None:
            cells["people_share"] = 0.5 + (mean_of_known(self.answers.credit) - 0.5) * (2 * self.people[:, None] - 1)
        for name in ("gold_picks", "gold_of_all"):
            if np.array_equal(cells[name], cells["gold_accuracy"], equal_nan=True):
                del cells[name]
        return cells

    def levels(self, arm: int, judges: slice = ALL) -> dict[str, Estimate]:
        return self._estimates(lambda cells: cells[arm, judges])

    def differences(self, arm: int, less: int, judges: slice = ALL) -> dict[str, Estimate]:
        """Only where both arms have a value, so that neither gains by failing on the hard pairs."""
        return self._estimates(lambda cells: cells[arm, judges] - cells[less, judges])

    def _estimates(self, chosen: Callable[[Floats], Floats]) -> dict[str, Estimate]:
        return {name: found for name, cells in self.cells.items() if (found := self.answers.estimate(chosen(cells)))}
