"""Real arms: differences in what can be measured without the truth, clustered by annotator and by prompt.

Intervals are from the cluster jackknife (MacKinnon, Nielsen and Webb, 2023) in two ways (Cameron, Gelbach and Miller,
2011). Those of the differences have Bonferroni's correction.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Row
from prefaudit.audits.core.runner import run_audits
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.errors import InputError
from prefaudit.numerals import percent
from prefaudit.readers.values.ids import unify_numbers_between
from prefaudit.stats.agreement import listings
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import degrees_of_freedom, jackknife
from prefaudit.stats.metric import Metric
from prefaudit.studies import gold_winner
from prefaudit.studies.arms import require_arms
from prefaudit.studies.comparison import Comparison, Difference
from prefaudit.studies.deliveries import Deliveries
from prefaudit.studies.gold_power import FALSE_ALARM_RATE, size_to_detect
from prefaudit.studies.gold_winner import DECIDING, WITHOUT_TIES
from prefaudit.studies.log_measures import LOG_MEASURES, Tally
from prefaudit.studies.outcomes import Outcome
from prefaudit.studies.phrase_moves import describe_moves
from prefaudit.text import counted, listed
from prefaudit.votes.arrays import Floats, Ints, distinct, joint_codes
from prefaudit.votes.clusters import Clusters, by_content, voters
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import with_pseudonyms

_LEAST_VOTES = 10
_SIZES = {"votes": Outcome("Votes", "count", "With controls."), "annotators": Outcome("Annotators", "count", "")}


def compare_files(log: VoteLog, files: Mapping[str, pd.Index], simulated: bool, key: Mapping[str, str]) -> Comparison:
    """`compare_logs`, with what changed from file to file or, in a single file, from arm to arm.

    `files` has each file's own numbers for its rows of `log`. `key` has the ids to keep out of quoted texts.
    """
    result = compare_logs(log, simulated)
    arms = [row.name for row in result.arms]
    deliveries = with_pseudonyms(Deliveries.of(_delivered(log, files, arms)), key)
    overlap, of_judges = deliveries.overlap, _about_judges(log)
    if not set(arms) <= set(files) and overlap.pairs < overlap.added + overlap.removed:
        # Guidelines that were each given their own pairs added, removed and relabelled nothing.
        moves = describe_moves(deliveries.phrases or [])
        told = [*of_judges, moves, *(gap.summary(besides=bool(of_judges or moves)) for gap in result.differences)]
        return replace(result, summary=" ".join(filter(None, told)), deliveries=deliveries, split_pairs=True)
    counts = overlap.describe()
    besides = deliveries.differ or bool(of_judges)
    told = [*of_judges, *deliveries.explain(), *(gap.summary(besides=besides) for gap in result.differences)]
    # Where the arms are guidelines, the news is which of them won.
    headline, summary = (
        ([counts, result.headline], told) if set(arms) <= set(files) else ([result.headline], [counts, *told])
    )
    return replace(result, headline=" ".join(headline), summary=" ".join(summary), deliveries=deliveries)


def compare_logs(log: VoteLog, simulated: bool) -> Comparison:
    """The arms are the values of the `guideline` column."""
    if not log.has("guideline"):
        raise InputError(
            "One log needs a guideline column to tell its arms apart. Name it with --map guideline=COLUMN."
        )
    sizes = pd.Series(log.weight).groupby(log.table["guideline"], sort=False).sum()
    names = sizes.index[sizes >= _LEAST_VOTES].tolist()
    require_arms(len(names), f"An arm is a guideline, or a file, with at least {_LEAST_VOTES} votes.")
    arms = {name: log.select(log.equals("guideline", name)) for name in names}
    clusters = _clusters(log, arms)
    tallies = _tallies(log, arms)
    pairs = list(combinations(names, 2))
    alpha = FALSE_ALARM_RATE / max(
        1, sum(one in each and other in each for each in tallies.values() for one, other in pairs)
    )

    def metrics(*signed: tuple[str, int]) -> dict[str, Metric]:
        return {
            measure: _metric(
                LOG_MEASURES[measure][0],
                _estimate(log, clusters, [(each[n], s) for n, s in signed]),
                alpha if signed[1:] else None,
            )
            for measure, each in tallies.items()
            if all(name in each for name, _ in signed)
        }

    rows = [Row(name, metrics((name, 1)) | _sizes(arm)) for name, arm in arms.items()]
    gaps = [Difference(one, other, metrics((one, 1), (other, -1))) for one, other in pairs]
    winner = gold_winner.winner(names, gaps)
    has_gold = all(DECIDING in row.metrics for row in rows)
    return Comparison(
        simulated=simulated,
        winner=winner,
        by=DECIDING if has_gold else None,
        headline=gold_winner.headline(winner, rows, gaps),
        summary=" ".join(gap.summary() for gap in gaps),
        notes=_notes(log, arms, rows, gaps),
        method=(
            "Intervals come from deleting one annotator at a time, from every arm they worked in, and likewise one "
            f"prompt. Those of the differences are at {percent(1 - alpha)}, so that all together have a "
            f"{FALSE_ALARM_RATE:.0%} chance of showing one that is not there."
        ),
        outcomes={name: LOG_MEASURES[name][0] for name, each in tallies.items() if each} | _SIZES,
        arms=rows,
        differences=gaps,
        level=1 - alpha,
        advice="" if winner else _advice(log, list(arms.values()), rows, gaps, alpha),
    )


def _advice(log: VoteLog, arms: list[VoteLog], rows: list[Row], gaps: list[Difference], alpha: float) -> str:
    def larger(times: int, gap: float) -> str:
        factor = "twice" if times == 2 else f"{times} times"
        people = min(distinct(arm.annotator[arm.gold & ~arm.by_judge]) for arm in arms)
        if people < 2:
            return f"a new pilot with about {factor} the gold pairs and gold votes"
        # Where each person met little gold, more gold for each does the work of many more people.
        size = size_to_detect(gap, len(arms), people, distinct(log.response_pair[log.gold]))
        if size.people < times * people and size.votes >= times * min(arm.count(arm.gold) for arm in arms):
            return f"a new pilot of {size}"
        return f"a new pilot with about {factor} the people, gold pairs and gold votes"

    if all(DECIDING in row.metrics for row in rows):
        return gold_winner.advice(rows, gaps, alpha, larger)
    return (
        f"To learn which labels are right more often, give every arm the same gold pairs, with {_LEAST_VOTES} votes on "
        "them at the very least, and mark the right side in a gold column. `design --gold FILE` writes such a sheet, "
        "and says what gap it can detect."
    )


def joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One log. Where `guideline` does not tell the logs apart, their names take its place."""
    parts = [each.copy(deep=False) for each in tables.values()]
    unify_numbers_between(parts)
    table = pd.concat(parts, ignore_index=True)
    have_guidelines = all(VoteLog(each).has("guideline") for each in tables.values())
    if len(tables) > 1 and not (have_guidelines and table["guideline"].nunique() > 1):
        table["guideline"] = np.repeat(list(tables), [len(each) for each in tables.values()])
    return table.fillna({"count": 1})


def _about_judges(log: VoteLog) -> list[str]:
    """No measure of an arm looks at which items win, so a judge with a favourite would pass for the people."""
    if not log.by_judge.any():
        return []
    found = run_audits(Context(log), choose_thresholds(["judges"], {}))["judges"]
    return [f"The audit judges flags these votes. {found.summary}"] if found.verdict == "flag" else []


def _delivered(log: VoteLog, files: Mapping[str, pd.Index], arms: list[str]) -> dict[str, VoteLog]:
    """Their votes are numbered as in their files."""
    table = log.table.set_axis(np.concatenate(list(files.values())))
    if len(files) == 1:
        return {name: VoteLog(table[log.equals("guideline", name)]) for name in arms}
    bounds = pairwise(np.cumsum([0, *map(len, files.values())]))
    return {name: VoteLog(table.iloc[start:end]) for name, (start, end) in zip(files, bounds, strict=True)}


def _clusters(log: VoteLog, arms: dict[str, VoteLog]) -> Clusters:
    # A judge, or an arm's only voter, is not a sample from a wider panel, so each of their ballots is its own cluster.
    alone = np.where(log.by_judge, 1 + log.ballot, 0)
    for arm in arms.values():
        if distinct(arm.annotator) == 1:
            alone[arm.numbering] = 1 + log.ballot[arm.numbering]
    return Clusters({"annotator": joint_codes(voters(log), alone)}) | by_content(log)


def _tallies(log: VoteLog, arms: dict[str, VoteLog]) -> dict[str, dict[str, Tally]]:
    def large_enough(tallies: dict[str, Tally]) -> dict[str, Tally]:
        return {name: tally for name, tally in tallies.items() if log.weight[tally.rows].sum() >= _LEAST_VOTES}

    tallies = {
        measure: large_enough({name: tally_of(arm) for name, arm in arms.items()})
        for measure, (_, tally_of) in LOG_MEASURES.items()
    }
    return tallies | {measure: large_enough(_in_one_mix(log, tallies[measure])) for measure in (DECIDING, WITHOUT_TIES)}


def _in_one_mix(log: VoteLog, tallies: dict[str, Tally]) -> dict[str, Tally]:
    """Each pair weighs the same in every arm, or easier gold in one would pass for better labels."""
    pair = log.response_pair
    votes = {name: np.bincount(pair[tally.rows], tally.weight, pair.max() + 1) for name, tally in tallies.items()}
    mixed = {}
    for name, tally in tallies.items():
        share = np.min(list(votes.values()), axis=0)[pair[tally.rows]] / votes[name][pair[tally.rows]]
        mixed[name] = Tally(tally.rows[share > 0], tally.value[share > 0], (tally.weight * share)[share > 0])
    return mixed


def _estimate(log: VoteLog, clusters: Clusters, signed: list[tuple[Tally, int]]) -> Estimate:
    """A sum of means with signs: one arm's, or the difference of two."""
    rows = np.concatenate([tally.rows for tally, _ in signed])
    parts = np.split(np.arange(len(rows)), np.cumsum([len(tally.rows) for tally, _ in signed])[:-1])
    clusters = clusters.take(rows)

    def shifts(codes: Ints) -> Floats:
        moved = np.zeros(codes.max() + 1)
        for (tally, sign), part in zip(signed, parts, strict=True):
            times = listings(joint_codes(log.response_pair[tally.rows]), codes[part]) if tally.of_vote_pairs else 1
            weight = times * tally.weight
            left = tally.weight.sum() - np.bincount(codes[part], weight, len(moved))
            residual = np.bincount(codes[part], weight * (tally.value - tally.mean), len(moved))
            # Deleting a cluster that holds a whole arm leaves no mean, so it counts as more than any possible shift.
            moved -= sign * np.divide(
                residual, left, out=np.full(len(moved), np.ptp(tally.value) + 1), where=left > 1e-9
            )
        return moved[:, None]

    variance = sum(_variance_if_independent(tally, log.weight[tally.rows]) for tally, _ in signed)
    value = sum(sign * tally.mean for tally, sign in signed)
    estimate = jackknife(shifts, clusters, log.weight[rows], 1).estimate(0, value, math.sqrt(variance))
    least_df = min(degrees_of_freedom(clusters.ways["annotator"][part], log.weight[rows][part]) for part in parts)
    return replace(estimate, df=min(estimate.df, least_df), floor=1.0)


def _variance_if_independent(tally: Tally, votes: Floats) -> float:
    # The second term keeps a short run of equal answers from looking certain.
    spread = np.average(np.square(tally.value - tally.mean), weights=tally.weight) + 1 / votes.sum()
    return float(spread * np.sum(tally.weight**2 / votes) / tally.weight.sum() ** 2)


def _metric(outcome: Outcome, estimate: Estimate, alpha: float | None) -> Metric:
    """With `alpha`, it is a difference."""
    unit = "points" if alpha and outcome.unit == "share" else outcome.unit
    return replace(Metric.of(outcome.label, unit, estimate, alpha or 0.05), quantity=outcome.quantity)


def _sizes(arm: VoteLog) -> dict[str, Metric]:
    annotators = {"annotators": distinct(arm.annotator)} if arm.has("annotator") else {}
    return {name: _SIZES[name].metric(size) for name, size in ({"votes": arm.votes} | annotators).items()}


def _notes(log: VoteLog, arms: dict[str, VoteLog], rows: list[Row], gaps: list[Difference]) -> list[str]:
    notes = [
        "A difference is the guideline's doing only if annotators and pairs were assigned to the arms at random. "
        "Agreement is not accuracy: a shared bias raises it."
    ]
    if unassigned := log.votes - sum(arm.votes for arm in arms.values()):
        notes.append(f"Left out, as no arm of {_LEAST_VOTES} or more votes has them: {counted(unassigned, 'vote')}.")
    if alone := [name for name, arm in arms.items() if distinct(arm.annotator) == 1]:
        notes.append(
            f"{listed(alone)}: one voter, or none named. The intervals describe these votes, and are too narrow if "
            "several people cast them."
        )
    if any(gap.lead("tie_share") and DECIDING in gap.metrics for gap in gaps):
        notes.append("The arms differ in ties, which count as half right on gold. See also the accuracy without them.")
    missing = [
        outcome.label.lower()
        for name, (outcome, _) in LOG_MEASURES.items()
        if any(name not in row.metrics for row in rows)
    ]
    return notes + ([f"Not measurable in every arm: {listed(missing, len(missing))}."] if missing else [])
