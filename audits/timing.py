"""Rushing, fatigue, drift over the campaign, and empty or pasted rationales."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.finding import Finding, IntervalChart, Metric, Row, Verdict
from prefaudit.audits.verdicts import two_sided
from prefaudit.models.contrast import Contrast
from prefaudit.models.estimate import Estimate
from prefaudit.models.jackknife import clustered_rate
from prefaudit.text import listed
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.clusters import by_annotator, by_annotator_and_content
from prefaudit.votes.log import VoteLog

_RUSHED = 1 / 3
"""Of the median time."""
_FEW_RUSHED = 0.02
_BREAK = pd.Timedelta(minutes=20)
_LEAST_SITTING = 6
_PASTED_FROM = 3
_MENU_SIZE = 12
_METHOD = (
    "A vote is rushed if it took under a third of the usual time; that is a fault only if such votes also go with "
    "the other annotators and the reward model less often. Fatigue compares the two halves of each sitting, and drift "
    "the two halves of the campaign, both within annotators. A rationale is pasted if one annotator gave it for three "
    "or more pairs; weak rationales are flagged from twice the threshold. No one is accused on time alone."
)


@dataclass(frozen=True)
class _Check:
    verdict: Verdict
    metrics: dict[str, Metric]
    fault: str = ""
    advice: str = ""
    votes: dict[str, Ints] = field(default_factory=dict)


def audit(context: Context, standard: Standard) -> Finding:
    log = context.log
    if not any(map(log.has, ("seconds", "time", "rationale"))):
        return Finding(
            "not_measurable", "The log has no durations, times or rationales.", "Add columns named seconds and time."
        )
    standard = standard.shared_by(6)
    made = {
        "rushing": _rushing(context, standard) if log.has("seconds") else None,
        "fatigue": _fatigue(context, standard) if log.has("time") and log.has("annotator") else None,
        "drift": _drift(context, standard) if log.has("time") else None,
    }
    checks = {name: check for name, check in made.items() if check}
    if log.has("rationale"):
        checks["weak rationales"] = _rationales(log, standard)
    faults = [check for check in checks.values() if check.verdict == "flag"]
    cleared = [name for name, check in checks.items() if check.verdict == "clear"]
    open_checks = [name for name in made | checks if name not in cleared]
    metrics = {name: metric for check in checks.values() for name, metric in check.metrics.items()}
    summary = " ".join(check.fault for check in faults) or " ".join(
        f"{words} {listed(names)}."
        for words, names in (("Ruled out:", cleared), ("Neither shown nor ruled out:", open_checks))
        if names
    )
    if "median_seconds" in metrics:
        summary += f" The median vote takes {metrics['median_seconds'].value:.3g} seconds."
    missing = [column for column in ("seconds", "time", "annotator") if not log.has(column)]
    to_settle = (
        f"Add these columns: {listed(missing)}."
        if missing
        else "More votes from each of more annotators would settle it."
    )
    changes = [(metric.label, metric) for metric in metrics.values() if metric.unit == "points"]
    return Finding(
        "flag" if faults else "inconclusive" if open_checks else "clear",
        summary,
        " ".join(check.advice for check in faults) or (to_settle if open_checks else "Nothing to change."),
        _METHOD,
        metrics,
        {"fastest_annotators": _fastest(log)},
        [IntervalChart("Changes in how votes are cast", "Difference", changes, 0.0, standard.threshold)],
        {name: rows for check in checks.values() for name, rows in check.votes.items()},
    )


def _difference(log: VoteLog, stratum: Ints, condition: Mask, outcome: Floats, rows: Mask) -> Estimate | None:
    rows = rows & ~np.isnan(outcome)
    contrast = Contrast(joint_codes(stratum[rows]), condition[rows], outcome[rows], log.weight[rows])
    advantage = contrast.advantage(by_annotator_and_content(log).take(rows))
    return advantage.share.shifted(-0.5).scaled(2) if advantage else None


def _decline(change: Estimate, standard: Standard) -> Verdict:
    if change.value <= -standard.threshold and change.p_value() < standard.alpha:
        return "flag"
    return "clear" if change.value - change.margin() > -standard.threshold else "inconclusive"


def _rushing(context: Context, standard: Standard) -> _Check:
    log = context.log
    seconds = log.table["seconds"].to_numpy(float)
    timed, median = ~np.isnan(seconds), float(np.nanmedian(seconds))
    # Where most annotators rush, the median is theirs.
    limit = _RUSHED * max(median, float(np.nanquantile(seconds, 0.8)) / 2)
    rushed = seconds < limit
    share = clustered_rate(rushed[timed].astype(float), log.weight[timed], by_annotator(log).take(timed))
    metrics = {
        "median_seconds": Metric("Median seconds a vote", "number", median),
        "rushed_share": Metric.of("Rushed votes", "share", share),
    }
    # Gold is easier than ordinary work, so each is compared with its own kind.
    change = _difference(log, log.gold.astype(np.int64), rushed, context.goes_along, timed)
    if change:
        metrics["rushing"] = Metric.of("Agreement when rushed", "points", change)
    rare = share.value < _FEW_RUSHED and median > 0 and share.value + share.margin() < standard.threshold
    verdict = (
        "clear" if rare else _decline(change, standard) if change and share.value >= _FEW_RUSHED else "inconclusive"
    )
    fault = (
        f"{share.value:.1%} of votes took under {limit:.3g} seconds, "
        f"and they agree with other evidence {_points(change)} less often."
    )
    advice = "Check the fastest annotators against gold, and relabel rushed votes."
    return _Check(verdict, metrics, fault, advice, {"rushed": log.numbering[rushed]})


def _fatigue(context: Context, standard: Standard) -> _Check | None:
    log = context.log
    votes = pd.DataFrame({"who": log.annotator, "time": log.table["time"].array}).dropna().sort_values(["who", "time"])
    sitting = ((votes["time"].diff() > _BREAK) | (votes["who"].diff() != 0)).cumsum()
    by_sitting = votes.groupby(sitting)["time"]
    late = (by_sitting.rank(pct=True) > 0.5).reindex(range(len(log)), fill_value=False).to_numpy(bool)
    long_enough = (
        (by_sitting.transform("nunique") >= _LEAST_SITTING).reindex(range(len(log)), fill_value=False).to_numpy(bool)
    )
    change = _difference(log, joint_codes(log.annotator, log.gold), late, context.goes_along, long_enough)
    if change is None:
        return None
    return _Check(
        _decline(change, standard),
        {"fatigue": Metric.of("Agreement late in a sitting", "points", change)},
        f"Votes late in a sitting agree with other evidence {_points(change)} less often than early ones.",
        "Shorten sittings or enforce breaks.",
    )


def _drift(context: Context, standard: Standard) -> _Check | None:
    log, time = context.log, context.log.table["time"]
    late, stratum = (time > time.median()).to_numpy(), joint_codes(log.annotator, log.gold)
    left, right = log.numbers("length")
    longer = np.where(log.decisive & (left != right), 0.5 + np.sign(left - right) * (log.left_credit - 0.5), np.nan)
    shown = log.decisive & ~log.equals("display_order", "unknown")
    outcomes = {
        "agreement": context.goes_along,
        "ties": 1.0 - log.decisive,
        "left wins": np.where(shown, log.left_credit, np.nan),
        "longer wins": longer,
    }
    rows = time.notna().to_numpy() & ~log.twin
    changes = {
        name: change for name, outcome in outcomes.items() if (change := _difference(log, stratum, late, outcome, rows))
    }
    if not changes:
        return None
    verdicts = {name: two_sided(change, 0, standard, log) for name, change in changes.items()}
    moved = [
        f"{name} {'rose' if changes[name].value > 0 else 'fell'} by {_points(changes[name])}"
        for name in changes
        if verdicts[name] == "flag"
    ]
    return _Check(
        "flag" if moved else "clear" if set(verdicts.values()) == {"clear"} else "inconclusive",
        {
            f"drift_{name.replace(' ', '_')}": Metric.of(f"Drift in {name}", "points", change)
            for name, change in changes.items()
        },
        f"From the first half of the campaign to the second, among the same annotators, {listed(moved)}.",
        "Find out whether the pairs, the guideline or the annotators' habits changed before you pool the two halves.",
    )


def _rationales(log: VoteLog, standard: Standard) -> _Check:
    text = log.table["rationale"].fillna("").str.lower().str.replace(r"[\s.!]+", " ", regex=True).str.strip()
    empty, wording = text.isin(["", "n/a", "na", "-", "none"]).to_numpy(), joint_codes(text)
    use = joint_codes(log.annotator, wording)
    pairs = np.bincount(use[first_rows(joint_codes(use, log.response_pair))])
    # A few wordings shared by everyone come from a menu, and a box that is mostly empty was optional.
    pasted = (pairs[use] >= _PASTED_FROM) & ~empty & (not 1 < distinct(wording[~empty]) <= _MENU_SIZE)
    weak = pasted | (empty & (empty.mean() < 0.5))
    shares = {
        name: Metric.of(
            f"{name.capitalize()} rationales",
            "share",
            clustered_rate(rows.astype(float), log.weight, by_annotator(log)),
        )
        for name, rows in (("empty", empty), ("pasted", pasted))
    }
    return _Check(
        "flag"
        if np.average(weak, weights=log.weight) >= 2 * standard.threshold
        else "clear"
        if empty.mean() < 0.5
        else "inconclusive",
        {f"{name}_rationales": share for name, share in shares.items()},
        f"{shares['empty'].shown} of rationales are empty and {shares['pasted'].shown} are pasted.",
        "Spot-check the votes that lack a real rationale.",
        {"empty or pasted rationale": log.numbering[weak]},
    )


def _points(change: Estimate | None) -> str:
    return f"{100 * abs(change.value):.0f} points" if change else ""


def _fastest(log: VoteLog) -> list[Row]:
    if not (log.has("seconds") and log.has("annotator")):
        return []
    times = (
        log.table["seconds"].groupby(log.annotator).agg(["median", "count"]).query("count >= 5").nsmallest(5, "median")
    )
    return [
        Row(
            name,
            {"median_seconds": Metric("Median seconds", "number", median), "votes": Metric("Votes", "count", count)},
        )
        for name, (median, count) in zip(log.annotator_names(times.index.to_numpy()), times.to_numpy(), strict=True)
    ]
