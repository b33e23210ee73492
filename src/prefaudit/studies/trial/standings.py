"""The guidelines side by side, for the whole panel and for each judge, and which of them wins."""

from dataclasses import dataclass
from itertools import combinations

from prefaudit.audits.core.finding import Row
from prefaudit.stats.metric import Metric
from prefaudit.studies import gold_winner
from prefaudit.studies.comparison import Difference
from prefaudit.studies.gold_winner import DECIDING
from prefaudit.studies.leads import LEVEL
from prefaudit.studies.trial.measures import ALL, OUTCOMES, Measured
from prefaudit.text import excerpt, listed

GOLD_ALPHA = 1 - LEVEL
OTHER_ALPHA = 0.05 - GOLD_ALPHA
"""Shared by all the other differences."""


@dataclass(frozen=True)
class Standings:
    arms: list[Row]
    differences: list[Difference]


def standings(measured: Measured) -> tuple[Standings, dict[str, Standings]]:
    """Of all the judges together, and of each."""
    protocol = measured.answers.protocol
    names = [guideline.name for guideline in protocol.guidelines]
    pairs = list(combinations(range(len(names)), 2))
    alone = [slice(judge, judge + 1) for judge in range(len(protocol.judges))]
    panels = [ALL, *alone] if alone[1:] else [ALL]
    gaps = [[measured.differences(later, earlier, panel) for earlier, later in pairs] for panel in panels]
    other_alpha = OTHER_ALPHA / max(1, sum(len(gap) for each in gaps for gap in each))

    def of_panel(place: int) -> Standings:
        rows, differences = [], []
        for arm, name in enumerate(names):
            levels = measured.levels(arm, panels[place]).items()
            rows.append(Row(name, {key: Metric.of(OUTCOMES[key].label, "share", each) for key, each in levels}))
        alphas = {DECIDING: GOLD_ALPHA / max(1, len(pairs))} if place == 0 else {}
        for (earlier, later), gap in zip(pairs, gaps[place], strict=True):
            metrics = {
                key: Metric.of(OUTCOMES[key].label, "points", each, alphas.get(key, other_alpha))
                for key, each in gap.items()
            }
            differences.append(Difference(names[later], names[earlier], metrics))
        return Standings(rows, differences)

    together, *each = map(of_panel, range(len(panels)))
    return together, dict(zip(protocol.judges, each or [together], strict=True))


def advice(together: Standings, gold_pairs: int) -> str:
    """Where nobody wins: how large the gap could be, and what would settle it."""
    alpha = GOLD_ALPHA / len(together.differences)
    return gold_winner.advice(
        together.arms, together.differences, alpha, lambda times, _: f"about {times * gold_pairs:,} gold pairs"
    )


def decide(together: Standings, by_judge: dict[str, Standings]) -> tuple[str | None, str]:
    """The winner among several guidelines, by `compare`'s rule and two more, and a sentence."""
    winner = gold_winner.winner([row.name for row in together.arms], together.differences)

    def is_behind(panel: Standings, measure: str) -> bool:
        return any(gap.lead(measure, winner) < 0 for gap in panel.differences if winner in (gap.arm, gap.less))

    if is_behind(together, "gold_of_all"):
        return None, f"No winner: {winner} is ahead on gold only if its replies with no vote are left out."
    if worse := [excerpt(judge) for judge, panel in by_judge.items() if is_behind(panel, DECIDING)]:
        return None, f"No winner: {winner} is ahead on gold for the panel, but behind for {listed(worse)}."
    return winner, gold_winner.headline(winner, together.arms, together.differences)
