"""People's votes on a trial's pairs, and how well each judge stands in for those people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Row
from prefaudit.errors import InputError
from prefaudit.stats.metric import Metric
from prefaudit.stats.stand_in import StandIn, stand_in
from prefaudit.studies.matching import match
from prefaudit.studies.trial.answers import Answers
from prefaudit.studies.trial.protocol import OWN
from prefaudit.votes.arrays import Floats, Ints
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import LEFT_CREDIT, VoteLog
from prefaudit.votes.schema import LLM_JUDGE, PERSON

_WINNERS = {LEFT_CREDIT[name]: name for name in ("left", "right", "tie")}
_SHORTFALL, _TIES_APART, _ALPHA = 0.05, 0.2, 0.05


@dataclass(frozen=True)
class People:
    """Each array has an entry for each row of their log that is on a pair of the trial."""

    pair: Ints
    credit: Floats
    """Of the pair's own left response."""
    annotator: Ints
    weight: Floats
    unused: dict[str, int]
    """The other votes, by reason."""

    @classmethod
    def on(cls, pairs: pd.DataFrame, log: VoteLog) -> "People":
        if log.by_judge.all():
            raise InputError("--votes takes people's votes, and all of these are by LLM judges.")
        own = np.flatnonzero(pairs["kind"].isin(OWN))
        matching = match(VoteLog(pairs.iloc[own]), log)
        # Where two of the pairs look alike, a vote could be on either.
        place = np.full(matching.size, -1)
        place[matching.old.pair] = np.arange(len(own))
        place[np.bincount(matching.old.pair, minlength=matching.size) > 1] = -1
        found = place[matching.new.pair]
        rows = (found >= 0) & ~log.by_judge
        if not (rows & log.decisive).any():
            raise InputError(f"No person in --votes picked a side on a pair of the trial, matched by {matching.by}.")
        credit = log.credit_of(matching.old.side[found] == matching.new.side)
        unused = {
            "by an LLM judge": log.count(log.by_judge),
            "on pairs that are not in the trial": log.count(~rows & ~log.by_judge),
        }
        unused = {reason: votes for reason, votes in unused.items() if votes}
        return cls(own[found[rows]], credit[rows], log.annotator[rows], log.weight[rows], unused)

    def left_share(self, pairs: int) -> Floats:
        """By pair, of the votes that picked a side. NaN where there is none."""
        left, right = (np.bincount(self.pair, self.weight * (self.credit == won), pairs) for won in (1, 0))
        return np.where(left + right > 0, left / np.maximum(left + right, 1), np.nan)


def stand_ins(answers: Answers, people: People) -> list[Row]:
    """A row for each judge under each guideline, with the guideline as its note."""
    protocol = answers.protocol
    rule = DecisionRule(-_SHORTFALL, _ALPHA).shared_by(len(protocol.guidelines) * len(protocol.judges))
    return [
        _row(judge, guideline.name, found[f"judge {number}"], _shares(answers, people, arm, number), rule)
        for arm, guideline in enumerate(protocol.guidelines)
        if (found := stand_in(_joint_log(answers, people, arm)))
        for number, judge in enumerate(protocol.judges)
        if f"judge {number}" in found
    ]


def _joint_log(answers: Answers, people: People, arm: int) -> VoteLog:
    where = np.nonzero(answers.voted[arm] & answers.own[:, None, None])
    pair, names = np.concatenate([people.pair, where[1]]), {PERSON: people.annotator, LLM_JUDGE: where[0]}
    pairs = answers.protocol.pairs
    table = pairs[[name for name in ("prompt", "turn") if name in pairs]].iloc[pair].reset_index(drop=True)
    return VoteLog(
        table.assign(
            left=pd.Series(2 * pair).astype(TEXT),
            right=pd.Series(2 * pair + 1).astype(TEXT),
            winner=pd.Series(np.concatenate([people.credit, answers.credit[arm][where]])).map(_WINNERS),
            annotator=[f"{'judge' if kind == LLM_JUDGE else kind} {n}" for kind, each in names.items() for n in each],
            annotator_kind=np.repeat(list(names), [len(each) for each in names.values()]),
            count=np.concatenate([people.weight, np.ones(len(where[0]))]),
        )
    )


def _shares(answers: Answers, people: People, arm: int, judge: int) -> dict[str, Metric]:
    """What agreement leaves out, on the pairs that people saw."""
    credit, asked = answers.credit[arm, judge, people.pair], answers.asked[arm, judge, people.pair]
    weight = np.broadcast_to(people.weight[:, None, None], asked.shape)[asked]
    return {
        "no_vote_share": Metric(
            "Its replies with no vote", "share", np.average(np.isnan(credit[asked]), weights=weight)
        ),
        "tie_share": Metric("Its ties", "share", np.average(credit[asked] == 0.5, weights=weight)),
        "people_tie_share": Metric("Their ties", "share", np.average(people.credit == 0.5, weights=people.weight)),
    }


def _row(judge: str, guideline: str, found: StandIn, shares: dict[str, Metric], rule: DecisionRule) -> Row:
    metrics = {
        "pairs": Metric("Pairs", "count", found.pairs),
        "agreement": Metric.of("Agrees with a person", "share", found.agreement),
    }
    if not (found.matched and found.own and found.difference):
        return Row(judge, metrics | shares, "not_measurable", guideline)
    metrics |= {
        "matched": Metric.of("The same, where two people voted", "share", found.matched),
        "own": Metric.of("People with each other", "share", found.own),
        "difference": Metric.of("Difference", "points", found.difference),
    }
    verdict = rule.at_least(found.difference)
    # To match people who agree no more than coins do is no proof of anything.
    beats_a_coin = found.matched.value - found.matched.margin() > 0.5
    if verdict == "clear" and (not beats_a_coin or unlike_people(shares)):
        verdict = "inconclusive"
    return Row(judge, metrics | shares, verdict, guideline)


def unlike_people(metrics: dict[str, Metric]) -> list[str]:
    """The ways, besides the side that it picks, in which a judge would not do the people's work."""
    no_vote, ties, theirs = (metrics[name] for name in ("no_vote_share", "tie_share", "people_tie_share"))
    found = {
        f"gives no vote in {no_vote.shown} of replies": no_vote.value > _SHORTFALL,
        f"calls a tie in {ties.shown} where they do in {theirs.shown}": abs(ties.value - theirs.value) > _TIES_APART,
    }
    return [way for way, applies in found.items() if applies]
