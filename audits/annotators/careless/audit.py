"""Is anyone voting without judging?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from prefaudit.audits.annotators.careless.conduct import CARELESS, FAULTS, SURE, Conduct, Evidence, judge_conduct
from prefaudit.audits.annotators.changes import wording
from prefaudit.audits.annotators.changes.search import Change, votes_in
from prefaudit.audits.core.audit import ANNOTATOR, Audit, has_several_voters
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import CLEAR_ALPHA, DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, listed, short_name, short_names
from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import judges

_MOST_WHO_DIFFER = 100
_LABELS = {
    "uninformative": "Annotators whose votes carry no signal",
    "differs": "Annotators who differ",
    "attentive": "Attentive",
    "unknown": "Too little evidence",
}
_MORE_GOLD = (
    "Give each annotator 20 or more gold pairs on which tastes agree; "
    "without them a minority and a contrarian look alike."
)
_METHOD = (
    "A side-clicker picks one side on over 75% of votes, or on 70% and far beyond the panel's habits, where "
    "placement does not explain it. A contrarian is below "
    "chance on gold. A spammer is near chance on gold, and agrees with no one. Votes are uninformative if they "
    "follow the panel far less than other people's do on the same pairs, and follow nothing else: not gold, a taste "
    "of their own, or a minority. False discoveries are controlled. Low agreement alone is reported as differing. "
    "The interval runs from the votes of those proven careless to all votes by people not shown to be attentive."
)


@dataclass(frozen=True)
class _Voters:
    log: VoteLog
    people: Evidence | None
    """None where the log does not name them."""
    judges: dict[str, Callable[[], Evidence]]
    """Each is taken for one more of the people. That needs a copy of their votes, so it is done for one at a time."""
    sampling_note: str


@dataclass(frozen=True)
class _Panel:
    verdict: Verdict
    conduct: Conduct
    proven: float
    """The share of votes by people who are shown to be careless, at the time that they were."""
    possible: float
    """The share by all who are not shown to be attentive."""


@dataclass(frozen=True)
class _Judge:
    name: str
    code: int
    conduct: Conduct

    @property
    def kind(self) -> str:
        return str(self.conduct.kind[self.code])


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    panel: _Panel | None
    """None where no person can be judged."""
    judges: list[_Judge]


def measure(context: Context) -> _Voters:
    def beside_the_people(rows: Mask) -> Evidence:
        return Evidence(context.with_judge(rows))

    beside = judges(context.everyone) if context.people is not context.everyone else {}
    people = Evidence(context) if context.log.has("annotator") else None
    return _Voters(
        context.log,
        people,
        {name: partial(beside_the_people, rows) for name, rows in beside.items()},
        context.sampling_note if people else "",
    )


def decide(voters: _Voters, rule: DecisionRule) -> _Decision:
    panel = _decide_on_people(voters.people, rule) if voters.people else None
    found = []
    for name, measured in voters.judges.items():
        evidence = measured()
        if len(codes := evidence.log.annotator[evidence.log.by_judge]):
            found.append(_Judge(name, int(codes[0]), judge_conduct(evidence, rule.alpha)))
    verdict = panel.verdict if panel else "not_measurable"
    if any(judge.kind in FAULTS for judge in found):
        verdict = "flag"
    elif verdict == "clear" and any(judge.kind != "attentive" for judge in found):
        verdict = "inconclusive"
    return _Decision(verdict, panel, found)


def _decide_on_people(evidence: Evidence, rule: DecisionRule) -> _Panel | None:
    conduct = judge_conduct(evidence, rule.alpha)
    if not (conduct.left.estimable | conduct.agreeing.estimable | conduct.gold.estimable).any():
        return None
    sure, on_gold = SURE * rule.clear_alpha / CLEAR_ALPHA, conduct.gold.above(0.5)
    vouched = (conduct.kind == "attentive") & (np.fmin(conduct.agreeing.above(0.5), on_gold) < sure)
    vouched |= (conduct.kind == "differs") & (on_gold < sure)
    log, careless = evidence.log, _careless_votes(evidence.log, conduct)
    unproven = ~(vouched | (conduct.kind == "changed"))[log.annotator]
    unproven |= votes_in(log, conduct.changes, "in doubt") | votes_in(log, conduct.changes, "improved")
    proven, possible = (log.count(rows) / log.votes for rows in (careless, careless | unproven))
    # A few days of a long campaign are a small share of its votes, however much of those days' work they spoil.
    changed = [change for change in conduct.changes if change.status == "changed"]
    if max(proven, _share_on_the_day(changed)) >= rule.threshold:
        return _Panel("flag", conduct, proven, possible)
    is_clear = max(possible, _share_on_the_day(conduct.changes)) < rule.threshold
    return _Panel("clear" if is_clear else "inconclusive", conduct, proven, possible)


def _careless_votes(log: VoteLog, conduct: Conduct) -> Mask:
    return np.isin(conduct.kind, FAULTS)[log.annotator] | votes_in(log, conduct.changes, "changed")


def _share_on_the_day(changes: list[Change]) -> float:
    """Of the votes on the worst date."""
    return float(np.max(sum(change.share for change in changes)))


def describe(voters: _Voters, decided: _Decision, rule: DecisionRule) -> Finding:
    if decided.panel:
        finding = _describe_people(voters.log, decided.panel, _METHOD + voters.sampling_note, rule)
        if voters.people and voters.people.changes:
            finding = wording.with_changes(finding, voters.people.changes, decided.panel.conduct.changes)
    elif voters.people:
        finding = Finding("not_measurable", "No annotator has enough votes to be judged.", _MORE_GOLD)
    else:
        finding = Finding("not_measurable", ANNOTATOR.summary, ANNOTATOR.advice)
    if careless := [judge for judge in decided.judges if judge.kind in FAULTS]:
        tables = dict(finding.tables)
        for judge in careless:
            own = _accused(judge.conduct, {judge.code: judge.name})
            tables |= {table: tables.get(table, []) + rows for table, rows in own.items()}
        faults = listed([f"{short_name(judge.name)} ({judge.kind})" for judge in careless])
        return replace(
            finding,
            verdict=decided.verdict,
            summary=f"Careless among the LLM judges: {faults}. Among the people: {finding.summary}",
            advice=finding.advice if finding.verdict == "flag" else "Do not use these judges' votes.",
            method=finding.method or _METHOD,
            tables=tables,
        )
    if decided.verdict != finding.verdict:
        unproven = listed([short_name(judge.name) for judge in decided.judges if judge.kind != "attentive"])
        summary = f"{finding.summary} It is not shown that the votes of {unproven} follow the people's."
        return replace(finding, verdict=decided.verdict, summary=summary, advice="Give the judges some gold pairs.")
    return finding


def _describe_people(log: VoteLog, panel: _Panel, method: str, rule: DecisionRule) -> Finding:
    def names(codes: Ints) -> dict[int, str]:
        return dict(zip(codes.tolist(), log.annotator_names(codes), strict=True))

    conduct, proven = panel.conduct, panel.proven
    careless, differs = np.isin(conduct.kind, FAULTS), conduct.kind == "differs"
    metrics = {"careless_share": Metric("Votes by careless annotators", "share", proven, proven, panel.possible)}
    for kind in (*FAULTS, "differs", "attentive", "unknown"):
        number = int(np.sum(conduct.uninformative if kind == "uninformative" else conduct.kind == kind))
        metrics[kind.replace("-", "_")] = Metric(_LABELS.get(kind, f"{kind.capitalize()}s"), "count", number)
    tables = _accused(conduct, names(np.flatnonzero(careless)))
    differing = names(np.flatnonzero(differs)[:_MOST_WHO_DIFFER])
    tables["differing"] = [_row(conduct, code, name, None) for code, name in differing.items()]

    sorts = []
    for kind in FAULTS:
        if theirs := short_names(log.annotator_names(np.flatnonzero(conduct.kind == kind))):
            noun = f"{kind} annotator" if kind == "uninformative" else kind
            sorts.append(f"{counted(len(theirs), noun)} ({listed(theirs, most=5)})")
    if changed := int(np.sum(conduct.kind == "changed")):
        sorts.append(f"{counted(changed, 'annotator')} on days when they had stopped judging")
    summary = f"{proven:.1%} of votes come from {listed(sorts)}." if sorts else "No annotator is shown to be careless."
    if panel.verdict == "inconclusive" and panel.possible >= rule.threshold:
        summary += f" There is too little evidence on those who cast {panel.possible - proven:.1%} of the votes."
    if differs.any():
        summary += f" Differing from the rest, which is no fault: {counted(differs.sum(), 'annotator')}."
    remove = "Leave these annotators' votes out and relabel their pairs. Keep those who merely differ."
    agreeing = conduct.agreeing
    lowest = names(np.argsort(np.where(agreeing.estimable, agreeing.rate, 2))[: min(15, agreeing.estimable.sum())])
    drawn = [
        (f"{name} ({conduct.kind[code]})", agreeing.metric(code, "Goes with the rest")) for code, name in lowest.items()
    ]
    return Finding(
        panel.verdict,
        summary,
        remove if careless.any() else NOTHING_TO_CHANGE if panel.verdict == "clear" else _MORE_GOLD,
        method,
        metrics,
        tables,
        [IntervalChart("Who goes with the rest least often", "Votes on the expected side", drawn, 0.5)],
        {"by careless annotators": log.numbering[_careless_votes(log, conduct)]},
    )


def _accused(conduct: Conduct, names: dict[int, str]) -> dict[str, list[Row]]:
    rows = {code: _row(conduct, code, name, "flag") for code, name in names.items()}
    return {
        "careless": [row for code, row in rows.items() if conduct.kind[code] in CARELESS],
        "uninformative": [row for code, row in rows.items() if conduct.uninformative[code]],
    }


def _row(conduct: Conduct, code: int, name: str, verdict: Verdict | None) -> Row:
    signatures = {
        "left_share": ("Picks left", conduct.left),
        "gold_accuracy": ("Gold accuracy", conduct.gold),
        "agreement": ("Goes with the rest", conduct.agreeing),
        "consistency": ("Same answer twice", conduct.consistent),
    }
    metrics = {"votes": Metric("Votes", "count", conduct.votes[code])}
    metrics |= {
        key: records.metric(code, label) for key, (label, records) in signatures.items() if records.estimable[code]
    }
    if conduct.signal.testable[code]:
        signal = Estimate(conduct.signal.share[code], conduct.signal.se[code])
        metrics["signal"] = Metric.of("Signal, where peers have 1", "log_odds", signal)
    return Row(name, metrics, verdict, str(conduct.kind[code]))


AUDIT = Audit(
    id="annotators",
    title="Careless annotators",
    threshold=0.01,
    needs=[replace(ANNOTATOR, is_met=lambda context: context.everyone.has("annotator"))],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=(),
    headline=(),
    makes_a_test=has_several_voters,
)
