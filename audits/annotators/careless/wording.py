"""What the audit `annotators` says."""

from dataclasses import replace

import numpy as np

from prefaudit.audits.annotators.careless.conduct import CARELESS, FAULTS, SURE, Conduct
from prefaudit.audits.annotators.careless.verdicts import (
    Decision,
    Judge,
    Panel,
    Voters,
    careless_votes,
    share_on_the_day,
)
from prefaudit.audits.annotators.changes import wording
from prefaudit.audits.annotators.dissent import Dissent, filled, gold_says
from prefaudit.audits.annotators.lacks import ADD_GOLD
from prefaudit.audits.annotators.remedies import export_without, export_without_judges
from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import ANNOTATOR
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Row, Verdict
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.numerals import percent
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.gold import gold_results
from prefaudit.stats.metric import Metric
from prefaudit.stats.records import named
from prefaudit.text import counted, listed, short_name, short_names
from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog

_MOST_LISTED = 100
_ENOUGH_GOLD = 20
_NOT_THESE_JUDGES = "Do not use these judges' votes."
_LABELS = {
    "uninformative": "Annotators whose votes carry no signal",
    "differs": "Annotators who differ",
    "attentive": "Attentive",
    "unknown": "Too little evidence",
}
_METHOD = (
    "A side-clicker picks one side on over 75% of votes, or on 70% and far beyond the panel's habits, where "
    "placement does not explain it. A contrarian is below "
    "chance on gold. A spammer is near chance on gold, and agrees with no one. Votes are uninformative if they "
    "follow the panel far less than other people's do on the same pairs, and follow nothing else: not gold, a taste "
    "of their own, or a minority. False discoveries are controlled. Low agreement alone is reported as differing. "
    "Someone is attentive if their ordinary votes beat a coin, or their gold does and their other votes do not look "
    "like a coin's. The range runs from the votes of those proven careless to all votes by people not shown to be "
    "attentive, and is left out where nobody is in doubt."
)


def describe(voters: Voters, decided: Decision, rule: DecisionRule) -> Finding:
    if decided.panel:
        finding = _describe_people(voters.context, decided.panel, _METHOD + voters.sampling_note, rule)
        if voters.people and voters.people.changes:
            finding = wording.with_changes(finding, voters.people.changes, decided.panel.conduct.changes, rule)
    elif voters.people:
        finding = Finding(
            "not_measurable", "No annotator has enough votes to be judged.", ADD_GOLD, takes_labelling=True
        )
    else:
        finding = Finding("not_measurable", ANNOTATOR.summary, ANNOTATOR.advice)
    if careless := [judge for judge in decided.judges if judge.kind in FAULTS]:
        return _with_careless_judges(finding, voters.context, careless)
    if decided.verdict != finding.verdict:
        unproven = listed([short_name(judge.name) for judge in decided.judges if judge.kind != "attentive"])
        more = if_collecting(rule, "give the judges some gold pairs.")
        return replace(
            finding,
            verdict=decided.verdict,
            summary=f"{finding.summary} It is not shown that the votes of {unproven} follow the people's.",
            advice=f"Do not yet use these judges in place of the people.{more}",
            gauge=finding.gauge
            and replace(finding.gauge, note="the people are clear, but an LLM judge may be guessing"),
        )
    return finding


def _with_careless_judges(finding: Finding, context: Context, careless: list[Judge]) -> Finding:
    everyone, tables = context.everyone, dict(finding.tables)
    for judge in careless:
        own = _accused(judge.conduct, {judge.code: judge.name})
        tables |= {table: tables.get(table, []) + rows for table, rows in own.items()}
    faults = listed([f"{short_name(judge.name)} ({judge.kind})" for judge in careless])
    drawn = [
        (f"{judge.name} ({judge.kind})", judge.conduct.agreeing.metric(judge.code, "Goes with the rest"))
        for judge in careless
        if judge.conduct.agreeing.tries[judge.code]
    ]
    sides = [
        (judge.name, judge.conduct.left.metric(judge.code, "Picks left"))
        for judge in careless
        if judge.kind == "side-clicker"
    ]
    charts = [
        IntervalChart("Judges that keep to one side", "Picks left", sides, 0.5),
        IntervalChart("Careless judges", "Votes on the expected side", drawn, 0.5),
    ]
    theirs = everyone.column("annotator").isin([judge.name for judge in careless]).to_numpy()
    both = replace(
        finding,
        verdict="flag",
        summary=f"Careless among the LLM judges: {faults}. Among the people: {finding.summary}",
        method=finding.method or _METHOD,
        tables=tables,
        takes_labelling=False,
    )
    if finding.verdict == "flag":
        return replace(both, advice=f"{finding.advice} {_NOT_THESE_JUDGES}", charts=[*finding.charts, *charts])
    return replace(
        both,
        advice=_NOT_THESE_JUDGES,
        charts=[*charts, *finding.charts],
        examples=_examples(everyone, theirs, ~everyone.by_judge, "People"),
        gauge=Gauge(Metric("Careless LLM judges", "count", len(careless)), most=0, note="one is enough for a flag"),
        remedy=export_without_judges(context),
    )


def _examples(log: VoteLog, theirs: Mask, rest: Mask, whose: str) -> dict[str, list[Example]]:
    (right, answered), dissent = gold_results(log), Dissent.of(log, rest)
    shown = typical_examples(
        log,
        theirs & np.where(log.gold, answered & (right == 0), dissent.is_outvoted),
        note=lambda row: gold_says(log, row) if log.gold[row] else dissent.tally(row, whose),
    )
    return filled({"careless voters' answers that go against gold or other votes": shown})


def _gauge(panel: Panel, share: Metric, rule: DecisionRule) -> Gauge:
    if panel.verdict == "flag" and panel.proven < rule.threshold:
        worst_day = share_on_the_day([change for change in panel.conduct.changes if change.status == "changed"])
        return gauges.at_most(Metric("Careless votes on the worst day", "share", worst_day), panel.verdict, rule)
    if panel.verdict == "inconclusive" and panel.possible < rule.threshold:
        note = "someone may have been guessing on some days"
    elif panel.possible > panel.proven:
        note = "the upper end adds all who might be guessing"
    elif panel.proven:
        note = "everyone else does better than guessing"
    else:
        note = f"everyone does better than guessing{', at least on gold' if _rest_on_gold(panel).any() else ''}"
    return Gauge(share, most=rule.threshold, note=note)


def _rest_on_gold(panel: Panel) -> Mask:
    conduct = panel.conduct
    has_other_work = conduct.votes > conduct.gold.tries
    return (conduct.kind == "attentive") & ~panel.unproven & has_other_work & ~(conduct.vouching.by_work < SURE)


def _only_on_gold(log: VoteLog, panel: Panel) -> Mask:
    return panel.unproven & panel.conduct.vouching.only_on_gold & named(log)


def _busiest(log: VoteLog, panel: Panel, people: Mask) -> str:
    codes = np.flatnonzero(people)
    codes = codes[np.argsort(-panel.conduct.votes[codes], kind="stable")]
    return listed(short_names(log.annotator_names(codes)), most=3)


def _doubts(log: VoteLog, panel: Panel, rule: DecisionRule) -> str:
    """What is left open, as sentences to follow the summary."""
    told, ordinary = "", panel.conduct.ordinary
    if panel.verdict == "clear":
        if on_gold := int(_rest_on_gold(panel).sum()):
            told = (
                f" For {counted(on_gold, 'annotator')} that rests on gold, "
                "which would not reveal someone who takes care over gold alone."
            )
        return told
    if panel.verdict == "inconclusive" and panel.possible >= rule.threshold:
        whose = _busiest(log, panel, panel.unproven & named(log))
        told = f" Guessing is not ruled out for {percent(panel.possible - panel.proven)} of the votes"
        told += f", such as those of {whose}." if whose else "."
    if (theirs := _only_on_gold(log, panel)).any():
        own, rest = (ordinary.hits[who].sum() / max(1, ordinary.tries[who].sum()) for who in (theirs, ~theirs))
        told += (
            f" The gold answers of {_busiest(log, panel, theirs)} are good, but their other votes go with the rest "
            f"{percent(own, 0)} of the time, where other people's do {percent(rest, 0)} and a coin's 50%."
        )
    return told


def _advice(log: VoteLog, panel: Panel, rule: DecisionRule) -> str:
    if np.isin(panel.conduct.kind, FAULTS).any():
        advice = "Leave these annotators' votes out, and keep those of people who merely differ."
        apart = " Their answers on any other criterion are judged by themselves." if log.has("criterion") else ""
        return advice + apart + if_collecting(rule, "relabel their pairs.")
    if panel.verdict == "clear":
        return NOTHING_TO_CHANGE
    if (theirs := _only_on_gold(log, panel)).any():
        return (
            f"Read some ordinary votes by {_busiest(log, panel, theirs)} before you rely on them. "
            "Guessing would explain them, and so would harder pairs or another taste."
        ) + if_collecting(rule, "give them more gold that looks like the other pairs.")
    if not panel.unproven.any():
        more = "mix gold into every day's work."
    elif np.median(panel.conduct.gold.tries[panel.unproven]) >= _ENOUGH_GOLD:
        more = "give those in doubt more gold, and pairs that two other people also vote on."
    else:
        more = f"give each annotator {_ENOUGH_GOLD} or more gold pairs, so that a guesser stands out."
    return "Keep everyone's votes, since nothing is proven against anyone." + if_collecting(rule, more)


def _describe_people(context: Context, panel: Panel, method: str, rule: DecisionRule) -> Finding:
    def names(codes: Ints) -> dict[int, str]:
        return dict(zip(codes.tolist(), log.annotator_names(codes), strict=True))

    log, conduct, proven = context.log, panel.conduct, panel.proven
    careless, differs = np.isin(conduct.kind, FAULTS), conduct.kind == "differs"
    # Two equal ends would read as certainty.
    low, high = (proven, panel.possible) if panel.possible > proven else (None, None)
    metrics = {"careless_share": Metric("Votes by careless annotators", "share", proven, low, high)}
    for kind in (*FAULTS, "differs", "attentive", "unknown"):
        number = int(np.sum(conduct.uninformative if kind == "uninformative" else conduct.kind == kind))
        metrics[kind.replace("-", "_")] = Metric(_LABELS.get(kind, f"{kind.capitalize()}s"), "count", number)
    tables = _accused(conduct, names(np.flatnonzero(careless)))
    differing = names(np.flatnonzero(differs)[:_MOST_LISTED])
    tables["differing"] = [_row(conduct, code, name, None) for code, name in differing.items()]
    tables["good_only_on_gold"] = [
        replace(_row(conduct, code, name, "inconclusive"), note="good on gold, near chance elsewhere")
        for code, name in names(np.flatnonzero(_only_on_gold(log, panel))[:_MOST_LISTED]).items()
    ]

    sorts = []
    for kind in FAULTS:
        if found := short_names(log.annotator_names(np.flatnonzero(conduct.kind == kind))):
            noun = f"{kind} annotator" if kind == "uninformative" else kind
            sorts.append(f"{counted(len(found), noun)} ({listed(found, most=5)})")
    if changed := int(np.sum(conduct.kind == "changed")):
        sorts.append(f"{counted(changed, 'annotator')} on days when they had stopped judging")
    summary = "No annotator is shown to be careless."
    if sorts:
        summary = f"{percent(proven)} of votes come from annotators who are shown to be careless: {listed(sorts)}."
    summary += _doubts(log, panel, rule)
    if differs.any():
        summary += f" Differing from the rest, which is no fault: {counted(differs.sum(), 'annotator')}."
    theirs, is_flag = careless_votes(log, conduct), panel.verdict == "flag"
    does = "Writes training pairs without these votes. A pair that nobody else voted on is left out."
    agreeing = conduct.agreeing
    lowest = names(np.argsort(np.where(agreeing.estimable, agreeing.rate, 2))[: min(15, agreeing.estimable.sum())])
    drawn = [
        (f"{name} ({conduct.kind[code]})", agreeing.metric(code, "Goes with the rest")) for code, name in lowest.items()
    ]
    return Finding(
        panel.verdict,
        summary,
        _advice(log, panel, rule),
        method,
        metrics,
        tables,
        [IntervalChart("Who goes with the rest least often", "Votes on the expected side", drawn, 0.5)],
        {"by careless annotators": log.numbering[theirs]},
        examples=_examples(log, theirs, ~theirs, "Other annotators") if is_flag else {},
        gauge=_gauge(panel, metrics["careless_share"], rule),
        remedy=export_without(context, does) if is_flag else None,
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
