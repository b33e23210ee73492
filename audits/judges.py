"""A log from two to four judges is about those judges, so each is tested. Opposite biases must not cancel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from prefaudit.audits.context import Standard
from prefaudit.audits.finding import Chart, IntervalChart, Metric, Row, Verdict
from prefaudit.text import short_name
from prefaudit.votes.clusters import FEW_JUDGES
from prefaudit.votes.log import VoteLog


class Result(Protocol):
    @property
    def verdict(self) -> Verdict: ...
    @property
    def metrics(self) -> dict[str, Metric]: ...


R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class ByJudge(Generic[R]):
    whole: R
    judges: dict[str, R]

    @property
    def tested(self) -> dict[str, R]:
        """By judge, or else the whole log under the empty name."""
        return self.judges or {"": self.whole}

    @property
    def flagged(self) -> dict[str, R]:
        return {name: result for name, result in self.tested.items() if result.verdict == "flag"}

    @property
    def verdict(self) -> Verdict:
        verdicts = {result.verdict for result in self.tested.values()}
        return "flag" if self.flagged else verdicts.pop() if len(verdicts) == 1 else "inconclusive"

    def tables(self) -> dict[str, list[Row]]:
        return {"judges": [Row(name, result.metrics, result.verdict) for name, result in self.judges.items()]}

    def share_chart(self, metric: str, title: str, axis: str, tolerance: float = 0.0) -> Chart:
        results = {"all votes": self.whole} | self.judges
        rows = [(name, result.metrics[metric]) for name, result in results.items() if metric in result.metrics]
        return IntervalChart(title, axis, rows, 0.5, tolerance)


def by_judge(log: VoteLog, test: Callable[[VoteLog, Standard], R], standard: Standard) -> ByJudge[R]:
    judges = annotator_logs(log) if 1 < log.panel_size <= FEW_JUDGES else {}
    results = {name: test(part, standard.shared_by(len(judges))) for name, part in judges.items()}
    whole = test(log, standard)
    # What only some judges' votes can show is told by the first of them.
    return ByJudge(next((result for result in (whole, *results.values()) if result.metrics), whole), results)


def annotator_logs(log: VoteLog) -> dict[str, VoteLog]:
    return {name: log.select(log.annotator == code) for code, name in enumerate(log.annotator_names())}


def subject(judge: str) -> str:
    """The opening of a sentence about one judge, or about the whole log."""
    return f"For {short_name(judge)}, the" if judge else "The"
