"""Do the comparisons tie all items to one scale, and how tightly?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.audits.core.audit import Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Row, Verdict
from prefaudit.audits.core.remedies import ADD_VOTES, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.audits.pairs.graph import examples, suggestions
from prefaudit.audits.pairs.graph.bridges import Cut, Network
from prefaudit.errors import NotMeasurable
from prefaudit.ranking.barely_measured import TOO_VAGUE
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.stats.estimate import Z_95
from prefaudit.stats.metric import Metric
from prefaudit.stats.rounding import rounded_up
from prefaudit.text import counted, listed, short_names
from prefaudit.votes.arrays import distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog, linked_groups

_THIN = 2.5
"""How many times less precise than in a well-mixed log a gap must be, for its bridge to be called thin."""
_METHOD = (
    "Each pairing conducts as much as its votes tell about the gap. The weakest cut is sought along the direction "
    "that the votes pin down least, and its effective resistance is set against a log in which the same items met "
    f"opponents at random. A bridge is thin when that makes the gap {_THIN} times less precise, with a margin above "
    "the threshold."
)


@dataclass(frozen=True)
class _OneScale:
    """An arena, whose items should all be comparable."""

    board: Leaderboard
    log: VoteLog
    main: pd.DataFrame
    """The rows of the board that have a finite score in the largest component."""
    cut: Cut | None
    worth_adding: list[tuple[int, int, float]]
    """Two places in `main`, and the standard error of their gap."""

    @property
    def components(self) -> int:
        return int(self.board.table["component"].max())

    @property
    def unbounded(self) -> pd.Index:
        return self.board.table.index[self.board.table["status"] != "ok"]

    @property
    def margins(self) -> pd.Series:
        """The widest first."""
        return (self.main["high"] - self.main["score"]).sort_values(ascending=False)

    def thin_bridge(self, rule: DecisionRule) -> Cut | None:
        cut = self.cut
        return cut if cut and cut.inflation >= _THIN and Z_95 * cut.se > rule.threshold else None


@dataclass(frozen=True)
class _SeparateSets:
    """RLHF data, whose responses meet only others to the same prompt."""

    components: int
    linked_prompts: float | None
    has_texts: bool


def measure(context: Context) -> _OneScale | _SeparateSets:
    log, board = context.log.ordinary, context.leaderboard
    if not (log.decisive & (log.items[0] != log.items[1])).any():
        raise NotMeasurable("No ordinary vote picks one item over another.", ADD_VOTES, takes_labelling=True)
    if board is None:
        component = linked_groups(*log.items)[log.items[0]]
        per_prompt = np.bincount(log.prompt[first_rows(joint_codes(log.prompt, component))])
        linked = float(np.mean(per_prompt == 1)) if log.has("prompt") else None
        return _SeparateSets(distinct(component), linked, log.has("left_text"))
    main = board.by_score.query("component == 1 and status == 'ok'")
    if not len(main):
        return _OneScale(board, log, main, None, [])
    network = _network(log, main)
    cut = network.weakest_cut()
    return _OneScale(board, log, main, cut, network.pairs_worth_adding(suggestions.PAIRS, log.votes / len(main) / 10))


def _network(log: VoteLog, main: pd.DataFrame) -> Network:
    items = main.index.get_indexer(log.item_names)[log.items]
    inside = (items.min(axis=0) >= 0) & (items[0] != items[1]) & ~log.both_bad
    pairings = Comparisons.of(log.left_credit[inside], log.weight[inside], items=items[:, inside]).aggregated()
    # A tie says less about a gap than a decisive vote does, but it does link two items.
    votes = pairings.counts @ np.array([1.0, 1.0, 0.25])
    return Network(pairings.left, pairings.right, votes, main["score"].to_numpy())


def decide(graph: _OneScale | _SeparateSets, rule: DecisionRule) -> Verdict:
    if isinstance(graph, _SeparateSets):
        return "clear" if graph.linked_prompts is not None or graph.has_texts else "inconclusive"
    if graph.components > 1 or len(graph.unbounded) or graph.thin_bridge(rule):
        return "flag"
    return "inconclusive" if graph.board.barely_measured or graph.margins.median() > TOO_VAGUE else "clear"


def describe(graph: _OneScale | _SeparateSets, verdict: Verdict, rule: DecisionRule) -> Finding:
    if isinstance(graph, _SeparateSets):
        return _describe_sets(graph, verdict)
    table, main, weak, bridge = graph.board.table, graph.main, graph.board.barely_measured, graph.thin_bridge(rule)
    metrics = {
        "components": Metric("Components", "count", graph.components),
        "unbounded_items": Metric("Items without a finite score", "count", len(graph.unbounded)),
    }
    precision, margins = "", graph.margins
    if len(main):
        metrics |= _cut_metrics(graph.cut, main) if graph.cut else {}
        metrics["median_margin"] = Metric("Median margin of a score, log-odds", "number", margins.median())
        precision, of_precision = _precision(graph.board, margins.median(), graph.log.votes, rule)
        metrics |= of_precision
    pairs = suggestions.pairs_to_add(graph.board, main, bridge, graph.worth_adding)
    now = f"Do not rely on the scores of {listed(short_names(weak))}." if weak else "Read the order of items as rough."
    advice = "Do not read an order across these gaps." if verdict == "flag" else now
    advice += if_collecting(rule, f"compare {listed([row.name for row in pairs[:3]])}.")
    widest = [(name, Metric("Margin", "log_odds", 0.0, -width, width)) for name, width in margins.head(12).items()]
    return Finding(
        verdict,
        (_faults(graph, bridge) or f"All {len(table):,} items are on one scale, and no set of them is cut off.")
        + precision,
        NOTHING_TO_CHANGE if verdict == "clear" else advice,
        _METHOD,
        metrics,
        {
            "pairs_to_add": pairs,
            "items_without_a_score": _with_votes(table, graph.unbounded),
            "barely_measured_items": _with_votes(table, weak),
        },
        [IntervalChart("The least certain scores", "95% margin, log-odds", widest, 0.0, rule.threshold)],
        examples=examples.across(graph.log, main.index, bridge) if bridge else examples.unscored(graph.log, table),
        gauge=_gauge(graph, verdict, rule),
    )


def _gauge(graph: _OneScale, verdict: Verdict, rule: DecisionRule) -> Gauge:
    if graph.components > 1:
        return Gauge(Metric("Sets of items that never meet", "count", graph.components), most=1, note="an exact count")
    if len(graph.unbounded):
        return Gauge(Metric("Items without a score", "count", len(graph.unbounded)), most=0, note="an exact count")
    typical = Metric("Typical margin of a score", "number", graph.margins.median())
    if verdict == "inconclusive":
        if weak := graph.board.barely_measured:
            metric = Metric("Items with too few votes", "count", len(weak))
            return Gauge(metric, note=f"namely {listed(short_names(weak, 30), 2)}; the rest can be compared")
        return Gauge(typical, note="all items can be compared, but only roughly")
    if graph.cut is None:
        return Gauge(typical, note="all items are on one scale")
    # A thin bridge takes both a wide margin and one that mixing would narrow.
    if graph.cut.inflation >= _THIN:
        margin = Metric("Margin of error between sets that seldom meet", "number", Z_95 * graph.cut.se)
        return Gauge(margin, most=rule.threshold, note="in log-odds, the unit of the scores")
    inflation = Metric("How far items keep to separate leagues", "number", graph.cut.inflation)
    return Gauge(inflation, most=_THIN, note="1 means that all meet all, as if drawn at random")


def _faults(graph: _OneScale, bridge: Cut | None) -> str:
    faults = []
    if graph.components > 1:
        faults.append(f"The items fall into {graph.components:,} sets that never meet, with no order across them.")
    if len(graph.unbounded):
        names = listed(short_names(graph.unbounded))
        faults.append(f"No finite score exists for {names}, for lack of a win or a loss against the rest.")
    if bridge:
        names = listed(short_names(graph.main.index[bridge.side]), most=4)
        faults.append(
            f"Only a thin bridge of votes joins {names} to the other {(~bridge.side).sum():,} items. "
            f"The gap between the two sets is known only to ±{Z_95 * bridge.se:.2f}, "
            f"{bridge.inflation:.1f} times worse than if opponents were mixed."
        )
    return " ".join(faults)


def _with_votes(table: pd.DataFrame, names: Sequence[str]) -> list[Row]:
    return [Row(name, {"votes": Metric("Votes", "count", table.loc[name, "votes"])}) for name in names[:100]]


def _precision(board: Leaderboard, typical: float, votes: int, rule: DecisionRule) -> tuple[str, dict[str, Metric]]:
    """How well scores are known. Barely measured items are set apart: they need votes of their own."""
    words, subject, metrics, target = "", " A typical score", {}, rule.threshold
    if board.margin_of_rest is not None:
        weak, typical = board.barely_measured, board.margin_of_rest
        words, subject = f" Barely measured: {listed(short_names(weak))}.", " Among the rest, a typical score"
        metrics["barely_measured_items"] = Metric("Barely measured items", "count", len(weak))
        metrics["median_margin_of_rest"] = Metric("Median margin among the rest", "number", typical)
    if not math.isfinite(typical):
        return words, metrics
    needed = math.ceil(votes * (typical / target) ** 2)
    metrics["votes_needed"] = Metric(f"Votes for a median margin of {target:g}", "count", needed)
    words += f"{subject} is known to ±{typical:.2f}"
    if round(typical, 2) <= target or not rule.can_collect:
        return f"{words}.", metrics
    about = counted(rounded_up(needed), "vote")
    return f"{words}; ±{target:g} takes about {about}, with annotators and prompts in proportion.", metrics


def _cut_metrics(cut: Cut, main: pd.DataFrame) -> dict[str, Metric]:
    gap = main["score"][cut.side].mean() - main["score"][~cut.side].mean()
    return {
        "cut_gap": Metric(
            "Gap across the weakest cut, log-odds", "log_odds", gap, gap - Z_95 * cut.se, gap + Z_95 * cut.se, cut.se
        ),
        "cut_inflation": Metric("Its margin over that of a well-mixed log", "number", cut.inflation),
    }


def _describe_sets(sets: _SeparateSets, verdict: Verdict) -> Finding:
    metrics, advice = {"components": Metric("Components", "count", sets.components)}, NOTHING_TO_CHANGE
    if sets.linked_prompts is not None:
        metrics["linked_prompts"] = Metric("Prompts whose responses are all linked", "share", sets.linked_prompts)
        summary = (
            "Each prompt's responses are compared only with each other, which is normal for RLHF data. "
            f"In {metrics['linked_prompts'].shown} of prompts they are all linked."
        )
    elif sets.has_texts:
        summary = f"The texts fall into {sets.components:,} separate components, which is normal for RLHF data."
    else:
        summary = (
            f"The items fall into {sets.components:,} components with no order across them. "
            "The log has no prompts or texts to show whether that is intended."
        )
        advice = (
            "If each component answers one prompt, as in RLHF data, add a prompt column. "
            "For a leaderboard, give each item one id throughout, and compare items across components."
        )
    method = "A reward model links prompts through features, so the items need no common scale."
    count = metrics["components"].labelled("Separate sets of responses")
    gauge = Gauge(
        count, note="normal for RLHF data" if verdict == "clear" else "no prompts to show if that is intended"
    )
    return Finding(verdict, summary, advice, method, metrics, gauge=gauge)


AUDIT = Audit(
    id="graph",
    title="Comparison graph",
    threshold=0.2,
    unit="log_odds",
    measure=measure,
    decide=decide,
    describe=describe,
    parts=(),
    headline=(),
    makes_a_test=lambda _: False,
)
