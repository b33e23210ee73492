"""Testing a log in parts: each of a few judges, and each subset. Opposite biases must not cancel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from prefaudit.audits.context import Standard
from prefaudit.audits.finding import IntervalChart, Metric, Row, Verdict
from prefaudit.text import excerpt
from prefaudit.votes.annotator_names import annotator_names
from prefaudit.votes.arrays import Ints, first_rows
from prefaudit.votes.clusters import FEW_JUDGES
from prefaudit.votes.log import VoteLog

MOST_SUBSETS = 30


class Result(Protocol):
    @property
    def verdict(self) -> Verdict: ...
    @property
    def metrics(self) -> dict[str, Metric]: ...


R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Sliced(Generic[R]):
    whole: R
    judges: dict[str, R]
    """Empty unless the log is from two to four judges, who are then tested in place of the whole."""
    subsets: dict[str, R]

    @property
    def parts(self) -> dict[str, R]:
        return self.judges | {f"subset {name}": result for name, result in self.subsets.items()}

    @property
    def main(self) -> dict[str, R]:
        return self.judges or {"": self.whole}

    @property
    def flagged(self) -> dict[str, R]:
        """By the name of the part; the whole log has the empty name, and speaks for its subsets."""
        main = {name: result for name, result in self.main.items() if result.verdict == "flag"}
        return main or {name: result for name, result in self.parts.items() if result.verdict == "flag"}

    @property
    def verdict(self) -> Verdict:
        verdicts = {result.verdict for result in self.main.values()}
        return "flag" if self.flagged else verdicts.pop() if len(verdicts) == 1 else "inconclusive"

    def tables(self) -> dict[str, list[Row]]:
        return {
            kind: [Row(name, result.metrics, result.verdict) for name, result in results.items()]
            for kind, results in (("judges", self.judges), ("subsets", self.subsets))
        }

    def chart_rows(self, metric: str) -> list[tuple[str, Metric]]:
        results = {"all votes": self.whole} | self.parts
        return [(name, result.metrics[metric]) for name, result in results.items() if metric in result.metrics]

    def share_chart(self, metric: str, title: str, axis: str, tolerance: float = 0.0) -> list[IntervalChart]:
        rows = self.chart_rows(metric)
        return [IntervalChart(title, axis, rows, 0.5, tolerance)] if rows else []


def by_slice(log: VoteLog, test: Callable[[VoteLog, Standard], R], standard: Standard) -> Sliced[R]:
    judges = annotator_logs(log) if 1 < log.panel_size <= FEW_JUDGES else {}
    subsets = subset_logs(log)
    standard = standard.shared_by(1 + bool(subsets))
    return Sliced(
        test(log, standard),
        {name: test(part, standard.shared_by(len(judges))) for name, part in judges.items()},
        {name: test(part, standard.shared_by(len(subsets))) for name, part in subsets.items()},
    )


def annotator_logs(log: VoteLog) -> dict[str, VoteLog]:
    return _named(log, log.annotator, annotator_names(log))


def subset_logs(log: VoteLog) -> dict[str, VoteLog]:
    """The largest subsets, if there are at least two."""
    codes = log.codes("subset")
    if not codes.any():
        return {}
    return _named(log, codes, list(log.table["subset"].iloc[first_rows(codes)].fillna("(none)")))


def _named(log: VoteLog, codes: Ints, names: list[str]) -> dict[str, VoteLog]:
    largest = np.sort(np.argsort(-np.bincount(codes, log.weight), kind="stable")[:MOST_SUBSETS])
    return {names[code]: log.select(codes == code) for code in largest}


def subject(part: str) -> str:
    """The opening of a sentence about one part."""
    return f"For {excerpt(part)}, the" if part else "The"
