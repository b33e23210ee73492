"""A sweep as sweep.csv, sweep.html, sweep.json and a terminal summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype
from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import Chart, CurveChart, IntervalChart, Row
from prefaudit.report.figures import MOST_CURVES
from prefaudit.report.saving import Document, csv_bytes
from prefaudit.report.study_charts import study_pictures
from prefaudit.report.templating import fill
from prefaudit.stats.metric import Metric
from prefaudit.studies.outcomes import OUTCOMES, Outcome
from prefaudit.studies.sweep import Sweep
from prefaudit.text import counted, excerpt, printable, short_names

_MOST_ROWS_DRAWN, _MOST_ROWS_LISTED = 30, 60
_MOST_PICTURES, _MOST_COLUMNS = 4, 6
_MAIN = ("accuracy", "best_of_n", "kendall", "score_error", "agreement", "days")
_RATIO_FOR_A_LOG_AXIS = 10


@dataclass(frozen=True, repr=False)
class SweepReport(Document):
    """The result of `prefaudit.sweep`.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each run, as in sweep.csv: the varied keys, `replicate`, `seed`, each outcome, each audit's verdict,
        and the `error` of a campaign that could not be completed.
    rows : list of Row
        For each setting, the means over its replicates with 95% intervals.
    notes : list of str
        On failed runs, keys that had no effect, and runs from another version of the simulator.
    """

    FILES = ("sweep.html", "sweep.json", "sweep.csv")

    sweep: Sweep
    inputs: list[Path] = field(default_factory=list)

    @property
    def table(self) -> pd.DataFrame:
        return self.sweep.table

    @property
    def name(self) -> str:
        return self.sweep.cells[0].scenario.name

    @property
    def headline(self) -> str:
        sweep = self.sweep
        return f"{counted(len(sweep.cells), 'setting')}, each simulated {counted(sweep.replicates, 'time')}."

    @cached_property
    def rows(self) -> list[Row]:
        cells = zip(self.sweep.cells, self.sweep.summaries, strict=True)
        return [Row(cell.describe() or self.name, summary.metrics) for cell, summary in cells]

    @property
    def notes(self) -> list[str]:
        sweep = self.sweep
        unused = [
            f"{key} was never used: another setting overrides it, or it never came into play."
            for key in sweep.unused_keys
        ]
        failures = [
            f"{row.name}: {len(errors)} of {sweep.replicates} runs failed and are left out. {errors[0]}"
            for row, summary in zip(self.rows, sweep.summaries, strict=True)
            if (errors := summary.errors)
        ]
        return sweep.notes + unused + failures

    def _json_body(self) -> dict[str, Any]:
        return {
            "simulated": True,
            "replicates": self.sweep.replicates,
            "notes": self.notes,
            "scenario": self.sweep.cells[0].scenario.model_dump(),
            "cells": [
                {
                    "settings": cell.settings,
                    "failed": len(summary.errors),
                    "metrics": row.to_dict()["metrics"],
                }
                for cell, summary, row in zip(self.sweep.cells, self.sweep.summaries, self.rows, strict=True)
            ],
        }

    def to_html(self) -> str:
        keys = list(self.sweep.cells[0].settings)
        axis = next((key for key in keys if is_numeric_dtype(self.table[key]) and self.table[key].nunique() > 1), None)
        changing = [
            name
            for name in dict.fromkeys([*self._main, *self._labels])
            if len({row.metrics[name].shown for row in self.rows if name in row.metrics}) > 1
        ]
        curves = len({cell.describe(axis) for cell in self.sweep.cells}) if axis else 0
        return fill(
            "sweep.html",
            report=self,
            keys=keys,
            rows=self.rows[:_MOST_ROWS_LISTED],
            finding=self._finding((changing or self._main)[0]),
            main={name: self._labels[name] for name in self._main[:_MOST_COLUMNS]},
            outcomes={name: OUTCOMES.get(name, Outcome(label, "share", "")) for name, label in self._labels.items()},
            most_pictures=_MOST_PICTURES,
            pictures=study_pictures([self._chart(name, axis) for name in changing or self._main[:1]]),
            cut=curves > MOST_CURVES if axis else len(self.rows) > _MOST_ROWS_DRAWN,
        )

    def contents(self) -> Mapping[str, bytes]:
        return {**super().contents(), self.FILES[2]: csv_bytes(self.table, self.SCHEMA_VERSION)}

    def summary(self) -> Group:
        names = self._main
        table = Table(box=None, header_style="bold", pad_edge=False)
        table.add_column(overflow="fold")
        for name in names:
            table.add_column("time" if name == "days" else name, justify="right", no_wrap=True)
        for row in self.rows[:_MOST_ROWS_DRAWN]:
            table.add_row(Text(excerpt(row.name)), *(row.metrics[n].shown if n in row.metrics else "" for n in names))
        resumed = f" {counted(self.sweep.resumed, 'run')} had been finished before." if self.sweep.resumed else ""
        return Group(Text(self.headline + resumed, "bold"), table, *(Text(printable(note)) for note in self.notes[:5]))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {name: metric.label for row in self.rows for name, metric in row.metrics.items()}

    @property
    def _main(self) -> list[str]:
        """How often each audit flagged, and the outcomes that most readers came for."""
        return [name for name in self._labels if name in _MAIN or name not in OUTCOMES]

    def _finding(self, name: str) -> tuple[str, str]:
        """A heading and a remark. They name no winner: that takes the paired intervals of a comparison."""
        rows = sorted((row for row in self.rows if name in row.metrics), key=lambda row: row.metrics[name].value)
        least, most = rows[0].metrics[name], rows[-1].metrics[name]
        if least.shown == most.shown:
            return f"{least.label}: {least.shown}{' at every setting' * (len(rows) == len(self.rows) > 1)}.", ""
        lowest, highest = short_names([rows[0].name, rows[-1].name])
        are_apart = least.high is not None and most.low is not None and least.high < most.low
        doubt = "" if are_apart else " The gap may be chance."
        return (
            f"{least.label}: from {least.shown} to {most.shown}.",
            f"It is least with {lowest}, and most with {highest}.{doubt}",
        )

    def _chart(self, name: str, axis: str | None) -> Chart:
        points = [(cell, row) for cell, row in zip(self.sweep.cells, self.rows, strict=True) if name in row.metrics]
        label = points[0][1].metrics[name].label
        if axis is None:
            return IntervalChart(label, "", [(row.name, row.metrics[name]) for _, row in points[:_MOST_ROWS_DRAWN]])
        curves: dict[str, list[tuple[float, Metric]]] = {}
        for cell, row in sorted(points, key=lambda point: float(point[0].settings[axis])):
            curves.setdefault(cell.describe(axis), []).append((float(cell.settings[axis]), row.metrics[name]))
        least, most = self.table[axis].min(), self.table[axis].max()
        return CurveChart(
            label, axis, "", curves, doubling=0 < _RATIO_FOR_A_LOG_AXIS * least <= most, at_set_values=True
        )
