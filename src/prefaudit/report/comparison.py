"""A comparison as compare.html, compare.json and a terminal summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import Chart, CurveChart, IntervalChart
from prefaudit.numerals import percent, plain
from prefaudit.readers.io.folders import KEY_FILE
from prefaudit.report.saving import Document
from prefaudit.report.study_charts import study_pictures
from prefaudit.report.templating import fill
from prefaudit.stats.metric import Metric
from prefaudit.studies.comparison import Comparison
from prefaudit.studies.overlap import COUNTS
from prefaudit.text import excerpt, printable
from prefaudit.votes.overview import Overview

_LESSER = ("spearman", "vote_accuracy", "brier", "calibration", "slope", "pairs", "careless_share")
_DRAWN = ("accuracy", "best_of_n", "agreement", "length_bias", "gold_accuracy", "tie_share", "longer_share")
_MOST_PICTURES = 4
_ROOM_FOR_NAMES = 62


@dataclass(frozen=True, repr=False)
class ComparisonReport(Document):
    """The result of `prefaudit.compare`.

    Attributes
    ----------
    winner : str or None
        The arm that is shown to be ahead of every other, if there is one.
    headline : str
        The outcome in a sentence.
    result : Comparison
        Each arm's measures, the differences between arms, any assumptions that were tested and, for logs, the
        `deliveries`: their overlap, and how their phrases moved.
    logs : dict of str to Overview
        Where vote logs were compared, what was read from each.
    key : mapping of str to str
        From each pseudonym to the id that it stands for.
    """

    FILES = ("compare.html", "compare.json")
    # Joined by a hyphen: with a dot, the name would clash with the key of a fit saved as compare.yaml.
    KEY_NAME = f"compare-{KEY_FILE}"

    result: Comparison
    logs: dict[str, Overview] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)
    key: Mapping[str, str] = field(default_factory=dict)

    @property
    def winner(self) -> str | None:
        return self.result.winner

    @property
    def headline(self) -> str:
        return self.result.headline

    @property
    def _main_outcomes(self) -> list[str]:
        names = [name for name in self.result.outcomes if name == self.result.by or not self._is_lesser(name)]
        return sorted(names, key=lambda name: name != self.result.by)

    def _is_lesser(self, name: str) -> bool:
        is_nil = not any(row.metrics[name].value for row in self.result.arms if name in row.metrics)
        return name in _LESSER or (name.endswith("_removed") and is_nil)

    @property
    def _fit_cautions(self) -> list[str]:
        return [
            f"{each.key} is taken to be {plain(each.value)}. {each.finding} To settle it takes {each.remedy}. "
            f"If you know the value, {each.how_to_give}."
            for each in self.result.assumed_by_fit
            if each.matters
        ]

    def _json_body(self) -> dict[str, Any]:
        result = self.result
        return {
            **{key: getattr(result, key) for key in ("simulated", "winner", "by", "headline", "summary", "notes")},
            "advice": result.advice,
            "method": result.method,
            "arms": {row.name: row.to_dict()["metrics"] for row in result.arms},
            "level": result.level,
            "differences": [difference.to_dict() for difference in result.differences],
            "assumptions": [assumption.to_dict() for assumption in result.assumptions],
            "assumed_by_fit": [each.to_dict() for each in result.assumed_by_fit],
            "logs": {name: overview.to_dict(examples=False) for name, overview in self.logs.items()},
            **(result.deliveries.to_dict() if result.deliveries else {}),
            **result.details,
        }

    def to_html(self) -> str:
        result, main = self.result, self._main_outcomes
        return fill(
            "compare.html",
            result=result,
            logs=self.logs,
            overlap_counts=COUNTS,
            level=percent(result.level).replace(".0%", "%"),
            main_outcomes=main,
            other_outcomes=[name for name in result.outcomes if name not in main],
            pictures=study_pictures(self._opening_charts()),
            gloss=_gloss,
            fit_cautions=self._fit_cautions,
            fit_pictures=study_pictures(self._fit_charts()),
            assumption_pictures=study_pictures(self._assumption_charts()),
        )

    def summary(self) -> Group:
        result = self.result
        table = Table(box=None, header_style="bold", pad_edge=False)
        table.add_column()
        names_fit = sum(len(row.name) + 2 for row in result.arms) <= _ROOM_FOR_NAMES
        for row in result.arms:
            table.add_column(Text(excerpt(row.name)), justify="right", overflow="fold", no_wrap=names_fit)
        for name in self._main_outcomes:
            cells = (row.metrics[name].shown if name in row.metrics else "" for row in result.arms)
            table.add_row(result.outcomes[name].label, *cells)
        cautions = self._fit_cautions + [
            f"For {each.arm}, {each.name} ({_gloss(each.meaning)}) is assumed to be {plain(each.value)}. {each.finding}"
            for each in result.assumptions
            if each.matters
        ]
        cautions += [
            f"{name}: {log.account_for_rows()}" for name, log in self.logs.items() if log.skipped or log.cautions
        ]
        return Group(
            Text(printable(result.headline), "bold"),
            *([Text(printable(result.advice))] if result.advice else []),
            Text(printable(result.summary + (" These campaigns are simulated." if result.simulated else ""))),
            "",
            table,
            "",
            *self._flips(),
            *(Text(printable(note)) for note in (*cautions, *result.notes)),
        )

    def _flips(self) -> list[Text]:
        if not self.result.deliveries or self.result.split_pairs:
            return []
        overlap, lines = self.result.deliveries.overlap, []
        for flip in overlap.examples:
            was, now = (excerpt(each, 40) for each in flip.preferred)
            votes = f"vote {flip.old_vote:,} of {overlap.old} and vote {flip.new['vote']:,} of {overlap.new}"
            lines.append(f'Flipped, in {votes}: from "{was}" to "{now}".')
        return [Text(printable(line)) for line in (*lines, "") if lines]

    def _opening_charts(self) -> list[Chart]:
        """What the headline rests on: a simulated leader's lead, or else the measures on which logs differ."""
        result = self.result
        differing = [name for name in result.outcomes if any(gap.lead(name) for gap in result.differences)]
        names = [name for name in dict.fromkeys([result.by, *differing, *_DRAWN]) if name and name in result.outcomes]
        charts: list[Chart] = [
            IntervalChart(
                result.outcomes[name].label,
                "Log-odds" if result.outcomes[name].unit == "log_odds" else "",
                [(row.name, row.metrics[name]) for row in result.arms if name in row.metrics],
            )
            for name in names[:_MOST_PICTURES]
        ]
        if self.logs or not result.by:
            return charts[: max(2, len({result.by, *differing} - {None}))]
        leads = [(gap.less, gap.metrics[result.by]) for gap in result.differences]
        if result.outcomes[result.by].better < 0:
            leads = [(name, _negated(gap)) for name, gap in leads]
        leader = excerpt(result.differences[0].arm, 30)
        return [charts[0], IntervalChart(f"The lead of {leader} over", "Zero is no difference", leads, reference=0.0)]

    def _fit_charts(self) -> list[Chart]:
        deciding = [each for each in self.result.assumed_by_fit if each.matters][: 2 * _MOST_PICTURES]
        return [
            CurveChart(
                each.key,
                f"{each.key.rpartition('.')[2]} (assumed: {plain(each.value)})",
                f"Lead of {excerpt(self.result.differences[0].arm, 30)}",
                {"": [(standing.at, standing.lead) for standing in each.standings if standing.lead]},
                reference=0.0,
            )
            for each in deciding
        ]

    def _assumption_charts(self) -> list[Chart]:
        leader = excerpt(self.result.differences[0].arm, 30)
        deciding = [each for each in self.result.assumptions if each.matters][: 2 * _MOST_PICTURES]
        return [
            CurveChart(
                f"{each.name} of {excerpt(each.arm)}",
                f"{each.name} (assumed: {plain(each.value)})",
                f"Lead of {leader}",
                {"": each.leads},
                reference=0.0,
            )
            for each in deciding
        ]


def _gloss(meaning: str) -> str:
    return meaning[0].lower() + meaning[1:].removesuffix(".")


def _negated(gap: Metric) -> Metric:
    return replace(gap, value=-gap.value, low=gap.high and -gap.high, high=gap.low and -gap.low)
