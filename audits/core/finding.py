"""What an audit returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from prefaudit.stats.metric import Metric
from prefaudit.votes.arrays import Ints
from prefaudit.votes.examples import Example

Verdict = Literal["flag", "clear", "inconclusive", "not_measurable"]
VERDICTS: tuple[Verdict, ...] = ("flag", "inconclusive", "not_measurable", "clear")
"""The worst first."""

MOST_VOTES_LISTED = 10_000


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index)


@dataclass(frozen=True)
class Row:
    """One judge, subset, feature or bin."""

    name: str
    metrics: dict[str, Metric]
    verdict: Verdict | None = None
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "verdict": self.verdict, "note": self.note, "metrics": _plain(self.metrics)}


@dataclass(frozen=True)
class IntervalChart:
    title: str
    axis: str
    rows: list[tuple[str, Metric]]
    reference: float | None = None
    tolerance: float = 0.0
    """Half the width of the band round `reference` that is too small to matter."""


@dataclass(frozen=True)
class CurveChart:
    title: str
    x_axis: str
    y_axis: str
    curves: dict[str, list[tuple[float, Metric]]]
    diagonal: str | None = None
    """What the line y = x stands for, if it is to be drawn."""
    doubling: bool = False
    """Whether x grows by multiples, and needs a log scale."""
    at_set_values: bool = False
    """Whether x was chosen, so that its values make the best ticks."""
    reference: float | None = None


Chart = IntervalChart | CurveChart


@dataclass(frozen=True)
class Finding:
    """What one audit found.

    Parameters
    ----------
    verdict : {"flag", "clear", "inconclusive", "not_measurable"}
        Whether a problem is shown, ruled out, neither, or beyond what this log can tell.
    summary : str
        The result in a sentence or two.
    advice : str
        What to do about it, or what would settle it.
    method : str
        How it was measured.
    metrics : dict of str to Metric
        The figures, each with a `value` and, where there is a 95% interval, `low` and `high`.
    tables : dict of str to list of Row
        Figures for each judge, subset, feature or bin.
    charts : list of IntervalChart or CurveChart
        What the page draws.
    votes : dict of str to array of int
        The rows concerned, by reason, as places in the log from 0. `VoteLog.numbering` has them.
    criteria : dict of str to Finding
        Where the log asks several questions, the finding for each.
    examples : dict of str to list of dict
        Votes to read, by what they show. Each has the vote's number, its prompt, its texts and its winner.
    awaiting : {"flag", "clear"} or None
        After an earlier report: the verdict that a single audit would give, if repeated looks hold it back.

    Examples
    --------
    >>> import pandas as pd, prefaudit
    >>> votes = pd.DataFrame({"left": ["a", "b"], "right": ["b", "a"], "winner": ["left", "right"]})
    >>> finding = prefaudit.audit(votes, only="length").findings["length"]
    >>> finding.verdict, finding.summary
    ('not_measurable', 'The log has no texts or lengths.')
    """

    verdict: Verdict
    summary: str
    advice: str = ""
    method: str = ""
    metrics: dict[str, Metric] = field(default_factory=dict)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    votes: dict[str, Ints] = field(default_factory=dict)
    criteria: dict[str, "Finding"] = field(default_factory=dict)
    examples: dict[str, list[Example]] = field(default_factory=dict)
    awaiting: Verdict | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "summary": self.summary,
            "advice": self.advice,
            "method": self.method,
            "metrics": _plain(self.metrics),
            "tables": {name: [row.to_dict() for row in rows] for name, rows in self.tables.items() if rows},
            "votes": {
                reason: (rows[:MOST_VOTES_LISTED] + 1).tolist() for reason, rows in self.votes.items() if len(rows)
            },
            "examples": self.examples,
        } | ({"criteria": {name: each.to_dict() for name, each in self.criteria.items()}} if self.criteria else {})


def _plain(metrics: dict[str, Metric]) -> dict[str, Any]:
    return {name: metric.to_dict() for name, metric in metrics.items()}
