"""What was decided about cycles, as figures, tables, examples and sentences."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Row, Verdict
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.audits.pairs.cycles.transitivity import Majorities, Misfit
from prefaudit.stats.estimate import Z_95
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, short_name
from prefaudit.votes.examples import MOST_EXAMPLES, Example, example, typical_rows
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Decision:
    reason: Literal["cycle", "routing", "no scale", "uneven", "misfit", "fits", "too few"]
    cycle: list[int]
    items_on_cycles: int
    routed_by: str

    @property
    def verdict(self) -> Verdict:
        return "flag" if self.reason == "cycle" else "clear" if self.reason == "fits" else "inconclusive"


def gauge(decided: Decision, steps: list[Row], metrics: dict[str, Metric], rule: DecisionRule) -> Gauge:
    if steps:
        weakest = min((each.metrics["wins"] for each in steps), key=lambda wins: wins.value)
        return Gauge(weakest.labelled("Weakest majority in the cycle"), most=0.5 + rule.threshold)
    if decided.reason in ("routing", "no scale"):
        note = f"they met on different {decided.routed_by}" if decided.routed_by else "too few votes to rule out chance"
        return Gauge(metrics["majority_cycles"], note=note)
    shown = gauges.at_most(metrics["misfit"].labelled("How far one ranking misses a pair"), decided.verdict, rule)
    notes = {"uneven": "pairs were sampled too unevenly", "misfit": "some pairs fit badly, but no cycle is shown"}
    return replace(shown, note=notes.get(decided.reason, shown.note))


def examples(log: VoteLog, cycle: list[int], steps: list[Row]) -> list[Example]:
    """A vote for each of the first steps, all on one prompt if there is such a prompt."""
    winner, loser = np.where(log.left_credit == 1, log.items, log.items[::-1])
    ends = list(zip(cycle, cycle[1:] + cycle[:1], strict=True))[:MOST_EXAMPLES]
    won = [(winner == one) & (loser == other) for one, other in ends]
    has_all = np.logical_and.reduce([np.bincount(log.prompt, rows) > 0 for rows in won])[log.prompt]
    for row in typical_rows(log, won[0] & has_all, most=1):
        won = [rows & (log.prompt == log.prompt[row]) for rows in won]
    return [
        example(log, typical_rows(log, rows)[0], note=f"{each.name} in {each.metrics['wins'].shown} of their votes.")
        for rows, each in zip(won, steps, strict=False)
    ]


def words(decided: Decision, steps: list[Row], metrics: dict[str, Metric], rule: DecisionRule) -> tuple[str, str]:
    """The summary and the advice."""
    if decided.reason == "cycle":
        route = ", ".join(f"{each.name} ({each.metrics['wins'].shown})" for each in steps[:6])
        involved = counted(decided.items_on_cycles, "item")
        return (
            f"Preferences go round in a circle: {route}. Such cycles involve {involved}.",
            "Report these pairs' own results, since no single ranking can represent them. "
            "Look for criteria that annotators trade off differently from pair to pair.",
        )
    if decided.reason == "routing":
        return (
            f"Some majorities go round, but their pairs did not meet on the same {decided.routed_by}, and that may be "
            "all there is to it. The votes do not show that anyone's preferences go round.",
            "Read the scores with care, since they depend on who met where."
            + if_collecting(rule, f"give every pair of items the same mix of {decided.routed_by}."),
        )
    opening = f"Majorities go round in {counted(metrics['majority_cycles'].value, 'triple')}"
    no_sign = "Nothing here calls for a change."
    more_votes = no_sign + if_collecting(rule, "put more on each pair.")
    if decided.reason == "no scale":
        return f"{opening}, but with so few votes on each pair that may be chance.", more_votes
    ending, advice = {
        "uneven": (
            "Pairs were sampled too unevenly to rule cycles out.",
            no_sign + if_collecting(rule, "draw some of the pairs evenly at random."),
        ),
        "misfit": (
            "Yet some pairs depart from one scale by more than noise.",
            "Read those pairs' own results beside the leaderboard.",
        ),
        "fits": (f"One scale typically predicts a pair's win share to within {rule.points}.", NOTHING_TO_CHANGE),
        "too few": (f"A typical miss of {rule.points} is not ruled out.", more_votes),
    }[decided.reason]
    return f"{opening}, where chance gives {metrics['chance_cycles']}, and no cycle is certified. {ending}", advice


def misfit_metrics(fit: Misfit, evenness: float) -> dict[str, Metric]:
    by_chance = fit.chance_triangles.mean(), *np.quantile(fit.chance_triangles, [0.025, 0.975])
    return {
        "chance_cycles": Metric("Triples that would go round by chance", "count", *by_chance),
        "misfit": Metric("Typical miss of a pair's win share, beyond noise", "share", *fit.excess),
        "residual_rms": Metric("Root-mean-square residual", "number", float(np.sqrt(np.mean(fit.residual**2)))),
        "largest_residual": Metric("Largest residual", "number", float(np.abs(fit.residual).max())),
        "lack_of_fit_p": Metric("Lack of fit, p-value", "number", fit.p_value),
        "evenness": Metric("Evenness of sampling over all pairs", "share", evenness),
    }


def largest_residuals(log: VoteLog, pairs: Majorities, fit: Misfit) -> list[Row]:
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


def step(log: VoteLog, pairs: Majorities, winner: int, loser: int) -> Row:
    (index,) = np.flatnonzero((pairs.first == min(winner, loser)) & (pairs.second == max(winner, loser)))
    share = max(pairs.share[index], 1 - pairs.share[index])
    margin = Z_95 * np.sqrt(max(pairs.variance[index], share * (1 - share) / pairs.votes[index]))
    metrics = {
        "wins": Metric("Wins", "share", share, share - margin, min(1, share + margin)),
        "votes": Metric("Decisive votes", "count", pairs.votes[index]),
    }
    return Row(f"{short_name(log.item_names[winner], 30)} beats {short_name(log.item_names[loser], 30)}", metrics)
