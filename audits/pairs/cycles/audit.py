"""Can one score for each item describe the votes, or do preferences go round in circles?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Chart, Finding, IntervalChart, Row
from prefaudit.audits.pairs.cycles import wording
from prefaudit.audits.pairs.cycles.routing import explained_by_routing
from prefaudit.audits.pairs.cycles.transitivity import Majorities, Misfit, find_cycle, misfit
from prefaudit.audits.pairs.cycles.wording import Decision
from prefaudit.errors import NotMeasurable
from prefaudit.stats.metric import Metric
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
_ADD_LOOPS = "Compare all pairs among three or more responses, several times each."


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
        raise NotMeasurable("The comparisons form no loop, so no cycle could show.", _ADD_LOOPS, takes_labelling=True)
    if pairs.votes.max() < 2:
        lack = "Each pair has one vote, and single votes go round by chance."
        raise NotMeasurable(lack, _ADD_LOOPS, takes_labelling=True)
    return _Loops(
        log, pairs, clusters, pairs.triangles(pairs.share), misfit(pairs) if is_arena else None, has_all_items
    )


def decide(loops: _Loops, rule: DecisionRule) -> Decision:
    pairs, fit = loops.pairs, loops.fit
    certain = (pairs.p_values() < rule.alpha / len(pairs.votes)) & (np.abs(pairs.share - 0.5) >= rule.threshold)
    found = cycle, _, routed_by = _certified_cycle(loops.log, pairs, certain)
    if cycle or routed_by:
        return Decision("cycle" if cycle else "routing", *found)
    if fit is None:
        return Decision("no scale", *found)
    is_covered = loops.has_all_items and len(pairs.votes) >= _LEAST_COVERAGE * loops.possible_pairs
    if loops.evenness < _LEAST_EVENNESS or not is_covered:
        return Decision("uneven", *found)
    excess, least, most = fit.excess
    is_outlier = 2 * ndtr(-np.abs(fit.residual) / fit.se) < 0.05 / len(fit.residual)
    if least >= rule.threshold or np.any(is_outlier & (np.abs(fit.residual) >= 2 * rule.threshold)):
        return Decision("misfit", *found)
    return Decision("fits" if rule.limit(excess, most) < rule.threshold else "too few", *found)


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


def describe(loops: _Loops, decided: Decision, rule: DecisionRule) -> Finding:
    metrics = {
        "majority_cycles": Metric("Triples whose majorities go round", "count", loops.triangles),
        "items_on_certified_cycles": Metric("Items on certified cycles", "count", decided.items_on_cycles),
    }
    tables: dict[str, list[Row]] = {}
    charts: list[Chart] = []
    cycle = decided.cycle
    steps = [wording.step(loops.log, loops.pairs, *pair) for pair in zip(cycle, cycle[1:] + cycle[:1], strict=True)]
    if steps:
        wins = [(step.name, step.metrics["wins"]) for step in steps[:12]]
        tables["certified_cycle"] = steps
        charts.append(IntervalChart("A certified cycle", "Decisive votes won", wins, 0.5))
    if loops.fit:
        metrics |= wording.misfit_metrics(loops.fit, loops.evenness)
        tables["largest_residuals"] = wording.largest_residuals(loops.log, loops.pairs, loops.fit)
        worst = [(row.name, row.metrics["residual"]) for row in tables["largest_residuals"]]
        charts.append(
            IntervalChart("Pairs that one scale fits worst", "Wins beyond the model", worst, 0.0, rule.threshold)
        )
    left_out = "" if loops.has_all_items else f" Only the {MOST_ITEMS} most-compared items are examined."
    method = f"{_METHOD} {loops.clusters.describe()}{left_out}"
    return Finding(
        decided.verdict,
        *wording.words(decided, steps, metrics, rule),
        method,
        metrics,
        tables,
        charts,
        examples={"votes that go round": wording.examples(loops.log, cycle, steps)} if cycle else {},
        gauge=wording.gauge(decided, steps, metrics, rule),
    )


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
