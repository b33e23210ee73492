"""Do votes get worse towards the end of a sitting?"""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.annotators.timing.change import Change
from prefaudit.audits.annotators.timing.check import MORE_VOTES, Advice, Remarks
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.stats.metric import Metric
from prefaudit.votes.arrays import Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

_BREAK = np.timedelta64(20, "m")
_LEAST_SITTING = 6


@dataclass(frozen=True)
class Fatigue:
    change: Change

    @classmethod
    def of(cls, context: Context) -> "Fatigue | None":
        change = Change.in_agreement(context, context.log.annotator, *_sittings(context.log))
        return cls(change) if change else None

    def decide(self, rule: DecisionRule) -> Verdict:
        return self.change.verdict(rule, only_a_fall=True)

    def describe(self, rule: DecisionRule) -> Remarks:
        change = self.change
        is_in_doubt = change.overall.value < 0 and change.is_in_doubt(rule)
        if self.decide(rule) == "flag":
            advice = Advice(
                "Trust the votes from late in long sittings less than the others.", "shorten sittings or enforce breaks"
            )
        elif is_in_doubt:
            advice = Advice(
                "Read some pairs from the ends of sittings, to see whether they are harder.",
                "shuffle each person's pairs, and spread gold through each sitting",
            )
        else:
            advice = MORE_VOTES
        return Remarks(
            {"fatigue": Metric.of("Agreement late in a sitting", "points", change.overall)},
            f"Votes late in a sitting go with the rest {change.points} less often than early ones.",
            advice,
            change.gauge("Change in agreement late in a sitting", rule, only_a_fall=True),
            doubt=f"late in a sitting, agreement is {change.points} lower" if is_in_doubt else "",
        )


def _sittings(log: VoteLog) -> tuple[Mask, Mask]:
    """Whether each vote is in the second half of its sitting, and whether that sitting is long enough to tell."""
    rows = np.flatnonzero(log.filled("time"))
    moment = joint_codes(log.annotator[rows], log.codes("time")[rows])
    firsts = rows[first_rows(moment)]
    who, when = log.annotator[firsts], log.column("time").to_numpy("datetime64[us]")[firsts]
    sitting = np.append(0, np.cumsum((np.diff(who) != 0) | (np.diff(when) > _BREAK)))
    votes = np.bincount(moment)
    totals = np.bincount(sitting, votes)
    # Votes with the same time share their mean rank.
    rank = np.cumsum(votes) - (votes - 1) / 2 - (np.cumsum(totals) - totals)[sitting]
    late, long_enough = np.zeros((2, len(log)), dtype=bool)
    late[rows] = (rank > totals[sitting] / 2)[moment]
    long_enough[rows] = (np.bincount(sitting) >= _LEAST_SITTING)[sitting][moment]
    return late, long_enough
