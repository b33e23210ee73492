"""The evidence on people and on judges, and the verdict on them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from prefaudit.audits.annotators.careless.conduct import FAULTS, SURE, Conduct, Evidence, judge_conduct
from prefaudit.audits.annotators.changes.search import Change, votes_in
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import CLEAR_ALPHA, DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.votes.arrays import Mask
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import judges


@dataclass(frozen=True)
class Voters:
    context: Context
    people: Evidence | None
    """None where the log does not name them."""
    judges: dict[str, Callable[[], Evidence]]
    """Each is taken for one more of the people. That needs a copy of their votes, so it is done for one at a time."""
    sampling_note: str


@dataclass(frozen=True)
class Panel:
    verdict: Verdict
    conduct: Conduct
    proven: float
    """The share of votes by people who are shown to be careless, at the time that they were."""
    possible: float
    """The share by all who are not shown to be attentive."""
    unproven: Mask
    """By annotator code: those who are shown neither to be careless nor to be attentive."""


@dataclass(frozen=True)
class Judge:
    name: str
    code: int
    conduct: Conduct

    @property
    def kind(self) -> str:
        return str(self.conduct.kind[self.code])


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    panel: Panel | None
    """None where no person can be judged."""
    judges: list[Judge]


def measure(context: Context) -> Voters:
    def beside_the_people(rows: Mask) -> Evidence:
        return Evidence(context.with_judge(rows))

    beside = judges(context.everyone) if context.people is not context.everyone else {}
    people = Evidence(context) if context.log.has("annotator") else None
    return Voters(
        context,
        people,
        {name: partial(beside_the_people, rows) for name, rows in beside.items()},
        context.sampling_note if people else "",
    )


def decide(voters: Voters, rule: DecisionRule) -> Decision:
    panel = _decide_on_people(voters.people, rule) if voters.people else None
    found = []
    for name, measured in voters.judges.items():
        evidence = measured()
        if len(codes := evidence.log.annotator[evidence.log.by_judge]):
            found.append(Judge(name, int(codes[0]), judge_conduct(evidence, rule.alpha)))
    verdict = panel.verdict if panel else "not_measurable"
    if any(judge.kind in FAULTS for judge in found):
        verdict = "flag"
    elif verdict == "clear" and any(judge.kind != "attentive" for judge in found):
        verdict = "inconclusive"
    return Decision(verdict, panel, found)


def _decide_on_people(evidence: Evidence, rule: DecisionRule) -> Panel | None:
    conduct = judge_conduct(evidence, rule.alpha)
    if not (conduct.left.estimable | conduct.agreeing.estimable | conduct.gold.estimable).any():
        return None
    sure = SURE * rule.clear_alpha / CLEAR_ALPHA
    vouched = (conduct.kind == "attentive") & (conduct.vouching.by_either < sure)
    vouched |= (conduct.kind == "differs") & (conduct.vouching.by_gold < sure)
    log, careless = evidence.log, careless_votes(evidence.log, conduct)
    unproven = ~vouched & ~np.isin(conduct.kind, (*FAULTS, "changed"))
    on_some_days = votes_in(log, conduct.changes, "in doubt") | votes_in(log, conduct.changes, "improved")
    in_doubt = unproven[log.annotator] | on_some_days
    proven, possible = (log.count(rows) / log.votes for rows in (careless, careless | in_doubt))
    # A few days of a long campaign are a small share of its votes, however much of those days' work they spoil.
    changed = [change for change in conduct.changes if change.status == "changed"]
    if max(proven, share_on_the_day(changed)) >= rule.threshold:
        return Panel("flag", conduct, proven, possible, unproven)
    is_clear = max(possible, share_on_the_day(conduct.changes)) < rule.threshold
    return Panel("clear" if is_clear else "inconclusive", conduct, proven, possible, unproven)


def careless_votes(log: VoteLog, conduct: Conduct) -> Mask:
    return np.isin(conduct.kind, FAULTS)[log.annotator] | votes_in(log, conduct.changes, "changed")


def share_on_the_day(changes: list[Change]) -> float:
    """Of the votes on the worst date."""
    return float(np.max(sum(change.share for change in changes)))
