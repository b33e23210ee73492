"""Can one score for each item describe the votes, or do preferences go round in circles?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr

from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Chart, Finding, IntervalChart, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.audits.pairs.cycles.routing import explained_by_routing
from prefaudit.audits.pairs.cycles.transitivity import Majorities, Misfit, find_cycle, misfit
from prefaudit.errors import NotMeasurable
from prefaudit.stats.estimate import Z_95
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, short_name
from prefaudit.votes.arrays import Mask, distinct, pair_codes
from prefaudit.votes.clusters import Clusters, by_annotator, by_prompt
from prefaudit.votes.log import VoteLog, linked_groups

MOST_ITEMS = 200
_MOST_TRIES = 20
_LEAST_EVENNESS = 0.5
_LEAST_COVERAGE = 0.9
_METHOD = (
    "A cycle is certified only if each of its majorities passes a one-sided test, corrected for the number of pairs, "
    "and leads by the threshold. If its pairs met on different prompts, annotators or sides, it must also hold on "
    "those that they shared. "
    "Majorities go round by chance too, so their count is set against logs drawn from the "
    "fitted Bradley-Terry model. Lack of fit is Pearson's statistic against the same draws; it does not prove a cycle."
)
_MORE_VOTES = "Collect more votes on each pair."
_ADVICE = (
    "No single score for each item can represent these preferences. Report the pairs themselves, "
    "and look for criteria that annotators trade off differently from pair to pair."
)


@dataclass(frozen=True)
class _Loops:
    log: VoteLog
    pairs: Majorities
    clusters: Clusters
    triangles: int
    """Triples whose majorities go round."""
    fit: Misfit | None
    """How well one scale explains the pairs. In RLHF data there is no such scale."""
    has_all_items: bool

    @property
    def possible_pairs(self) -> float:
        return self.pairs.items * (self.pairs.items - 1) / 2

    @property
    def evenness(self) -> float:
        """Kish's effective number of pairs, as a share of the possible ones."""
        return self.pairs.votes.sum() ** 2 / np.square(self.pairs.votes).sum() / self.possible_pairs


@dataclass(frozen=True)
class _Decision:
    reason: Literal["cycle", "routing", "no scale", "uneven", "misfit", "fits", "too few"]
    cycle: list[int]
    items_on_cycles: int
    routed_by: str

    @property
    def verdict(self) -> Verdict:
        return "flag" if self.reason == "cycle" else "clear" if self.reason == "fits" else "inconclusive"


def _has_loops(context: Context) -> bool:
    log = context.log.informative
    return distinct(pair_codes(*log.items)) > len(log.item_names) - distinct(linked_groups(*log.items))


def measure(context: Context) -> _Loops:
    log, is_arena = context.log.informative, context.regime == "arena"
    log = log.select(log.items[0] != log.items[1])
    has_all_items = not is_arena or len(log.item_names) <= MOST_ITEMS
    if not has_all_items:
        busiest = np.argsort(-np.bincount(log.items.ravel(), np.tile(log.weight, 2)), kind="stable")[:MOST_ITEMS]
        log = log.select(np.isin(log.items, busiest).sum(axis=0) == 2)
    # In RLHF a pair has one prompt, and its majority is about that prompt alone.
    clusters = by_annotator(log) | by_prompt(log) if is_arena else by_annotator(log)
    pairs = Majorities.of(log, clusters) if len(log) else None
    if pairs is None or len(pairs.votes) <= pairs.items - distinct(linked_groups(pairs.first, pairs.second)):
        raise NotMeasurable(
            "The comparisons form no loop, so no cycle could show.",
            "Compare all pairs among three or more responses, several times each.",
        )
    if pairs.votes.max() < 2:
        raise NotMeasurable(
            "Each pair has one vote, and single votes go round by chance.", "Collect several votes on each pair."
        )
    return _Loops(
        log, pairs, clusters, pairs.triangles(pairs.share), misfit(pairs) if is_arena else None, has_all_items
    )


def decide(loops: _Loops, rule: DecisionRule) -> _Decision:
    pairs, fit = loops.pairs, loops.fit
    certain = (pairs.p_values() < rule.alpha / len(pairs.votes)) & (np.abs(pairs.share - 0.5) >= rule.threshold)
    found = cycle, _, routed_by = _certified_cycle(loops.log, pairs, certain)
    if cycle or routed_by:
        return _Decision("cycle" if cycle else "routing", *found)
    if fit is None:
        return _Decision("no scale", *found)
    is_covered = loops.has_all_items and len(pairs.votes) >= _LEAST_COVERAGE * loops.possible_pairs
    if loops.evenness < _LEAST_EVENNESS or not is_covered:
        return _Decision("uneven", *found)
    excess, least, most = fit.excess
    is_outlier = 2 * ndtr(-np.abs(fit.residual) / fit.se) < 0.05 / len(fit.residual)
    if least >= rule.threshold or np.any(is_outlier & (np.abs(fit.residual) >= 2 * rule.threshold)):
        return _Decision("misfit", *found)
    return _Decision("fits" if rule.limit(excess, most) < rule.threshold else "too few", *found)


def _certified_cycle(log: VoteLog, pairs: Majorities, certain: Mask) -> tuple[list[int], int, str]:
    """A cycle that routing does not explain, the items on any such, and what explained the others."""
    routed_by = ""
    for _ in range(_MOST_TRIES):
        cycle, items = find_cycle(pairs.arrows(pairs.share, certain))
        if not cycle or not (explained := explained_by_routing(log, cycle)):
            return cycle, items, routed_by
        routed_by, step = explained
        ends = sorted((cycle[step], cycle[(step + 1) % len(cycle)]))
        certain = certain & ~((pairs.first == ends[0]) & (pairs.second == ends[1]))
    return [], 0, routed_by


def describe(loops: _Loops, decided: _Decision, rule: DecisionRule) -> Finding:
    metrics = {
        "majority_cycles": Metric("Triples whose majorities go round", "count", loops.triangles),
        "items_on_certified_cycles": Metric("Items on certified cycles", "count", decided.items_on_cycles),
    }
    tables: dict[str, list[Row]] = {}
    charts: list[Chart] = []
    cycle = decided.cycle
    steps = [_step(loops.log, loops.pairs, *pair) for pair in zip(cycle, cycle[1:] + cycle[:1], strict=True)]
    if steps:
        wins = [(step.name, step.metrics["wins"]) for step in steps[:12]]
        tables["certified_cycle"] = steps
        charts.append(IntervalChart("A certified cycle", "Decisive votes won", wins, 0.5))
    if loops.fit:
        metrics |= _misfit_metrics(loops.fit, loops.evenness)
        tables["largest_residuals"] = _largest_residuals(loops.log, loops.pairs, loops.fit)
        worst = [(row.name, row.metrics["residual"]) for row in tables["largest_residuals"]]
        charts.append(
            IntervalChart("Pairs that one scale fits worst", "Wins beyond the model", worst, 0.0, rule.threshold)
        )
    left_out = "" if loops.has_all_items else f" Only the {MOST_ITEMS} most-compared items are examined."
    method = f"{_METHOD} {loops.clusters.describe()}{left_out}"
    return Finding(decided.verdict, *_words(decided, steps, metrics, rule), method, metrics, tables, charts)


def _words(decided: _Decision, steps: list[Row], metrics: dict[str, Metric], rule: DecisionRule) -> tuple[str, str]:
    """The summary and the advice."""
    if decided.reason == "cycle":
        route = ", ".join(f"{step.name} ({step.metrics['wins'].shown})" for step in steps[:6])
        involved = counted(decided.items_on_cycles, "item")
        return f"Preferences go round in a circle: {route}. Such cycles involve {involved}.", _ADVICE
    if decided.reason == "routing":
        return (
            f"Some majorities go round, but their pairs did not meet on the same {decided.routed_by}, and that may be "
            "all there is to it. The votes do not show that anyone's preferences go round.",
            f"Give every pair of items the same mix of {decided.routed_by}. "
            "Until then, the scores depend on who met where.",
        )
    opening = f"Majorities go round in {counted(metrics['majority_cycles'].value, 'triple')}"
    if decided.reason == "no scale":
        return f"{opening}, but with so few votes on each pair that may be chance.", _MORE_VOTES
    ending, advice = {
        "uneven": (
            "Pairs were sampled too unevenly to rule cycles out.",
            "Spend part of the budget on pairs drawn evenly at random.",
        ),
        "misfit": (
            "Yet some pairs depart from one scale by more than noise.",
            "Read those pairs' own results beside the leaderboard.",
        ),
        "fits": (f"One scale typically predicts a pair's win share to within {rule.points}.", NOTHING_TO_CHANGE),
        "too few": (f"A typical miss of {rule.points} is not ruled out.", _MORE_VOTES),
    }[decided.reason]
    return f"{opening}, where chance gives {metrics['chance_cycles']}, and no cycle is certified. {ending}", advice


def _misfit_metrics(fit: Misfit, evenness: float) -> dict[str, Metric]:
    by_chance = fit.chance_triangles.mean(), *np.quantile(fit.chance_triangles, [0.025, 0.975])
    return {
        "chance_cycles": Metric("Triples that would go round by chance", "count", *by_chance),
        "misfit": Metric("Typical miss of a pair's win share, beyond noise", "share", *fit.excess),
        "residual_rms": Metric("Root-mean-square residual", "number", float(np.sqrt(np.mean(fit.residual**2)))),
        "largest_residual": Metric("Largest residual", "number", float(np.abs(fit.residual).max())),
        "lack_of_fit_p": Metric("Lack of fit, p-value", "number", fit.p_value),
        "evenness": Metric("Evenness of sampling over all pairs", "share", evenness),
    }


def _largest_residuals(log: VoteLog, pairs: Majorities, fit: Misfit) -> list[Row]:
    return [
        Row(
            f"{short_name(log.item_names[pairs.first[i]], 30)} v {short_name(log.item_names[pairs.second[i]], 30)}",
            {
                "residual": Metric(
                    "Wins beyond the model", "points", *(fit.residual[i] + fit.se[i] * np.array([0, -Z_95, Z_95]))
                ),
                "votes": Metric("Decisive votes", "count", pairs.votes[i]),
            },
        )
        for i in np.argsort(-np.abs(fit.residual) / fit.se)[:8]
    ]


def _step(log: VoteLog, pairs: Majorities, winner: int, loser: int) -> Row:
    (index,) = np.flatnonzero((pairs.first == min(winner, loser)) & (pairs.second == max(winner, loser)))
    share = max(pairs.share[index], 1 - pairs.share[index])
    margin = Z_95 * np.sqrt(max(pairs.variance[index], share * (1 - share) / pairs.votes[index]))
    metrics = {
        "wins": Metric("Wins", "share", share, share - margin, min(1, share + margin)),
        "votes": Metric("Decisive votes", "count", pairs.votes[index]),
    }
    return Row(f"{short_name(log.item_names[winner], 30)} beats {short_name(log.item_names[loser], 30)}", metrics)


AUDIT = Audit(
    id="cycles",
    title="Preference cycles",
    threshold=0.05,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.05,
    headline=["misfit", "majority_cycles"],
    makes_a_test=_has_loops,
)
