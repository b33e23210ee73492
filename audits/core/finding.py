"""What an audit returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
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
class Gauge:
    """The figure that a verdict rests on, and where it starts to matter. A report opens with one for each audit.

    Parameters
    ----------
    metric : Metric
        The figure. Its label is a few words that a newcomer can follow, such as "Left side wins".
    least, most : float, optional
        Below `least` and above `most`, the figure is a problem. With neither, it cannot decide the audit by itself.
    note : str
        A few words on why the verdict is not what the picture suggests, such as "harder pairs could explain it".
    part : str
        The judge, group, subset, week or criterion that the figure is of, if it is not of the whole log.
    """

    metric: Metric
    least: float | None = None
    most: float | None = None
    note: str = ""
    part: str = ""

    @property
    def excess(self) -> float:
        """How far the figure is past a limit. It is negative within them."""
        value = self.metric.value
        below = -math.inf if self.least is None else self.least - value
        return max(below, -math.inf if self.most is None else value - self.most)

    def to_dict(self) -> dict[str, Any]:
        return self.metric.to_dict() | {"least": self.least, "most": self.most, "note": self.note, "part": self.part}


@dataclass(frozen=True)
class Remedy:
    """A command that mends what was flagged.

    Parameters
    ----------
    does : str
        One sentence on what it gives, and on what it leaves unmended.
    command : str
        Such as "export".
    options : tuple of str or pathlib.Path
        Its options, one word each and unquoted. The report puts the user's files and reading options before
        them, and shows a path as it shows the log's.
    is_for_training_file : bool, default False
        Whether the log is a held-out file, so that the command is for the user's training file in its place.
    """

    does: str
    command: str
    options: tuple[str | Path, ...] = ()
    is_for_training_file: bool = False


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
    gauge : Gauge or None
        The one figure that the verdict rests on, with the limits that it is held to.
    remedy : Remedy or None
        The command that mends the fault, where there is one.
    takes_labelling : bool
        Where the audit is not measurable: whether that takes new votes, and not only a column, a file or an option.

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
    gauge: Gauge | None = None
    remedy: Remedy | None = None
    takes_labelling: bool = False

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
            "gauge": self.gauge and self.gauge.to_dict(),
        } | ({"criteria": {name: each.to_dict() for name, each in self.criteria.items()}} if self.criteria else {})


def _plain(metrics: dict[str, Metric]) -> dict[str, Any]:
    return {name: metric.to_dict() for name, metric in metrics.items()}
