"""A trial as trial.html, trial.json, two tables and a terminal summary."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import Chart, IntervalChart
from prefaudit.readers.io.folders import CALLS_FILE
from prefaudit.report import trial_wording as wording
from prefaudit.report.saving import Document
from prefaudit.report.study_charts import study_pictures
from prefaudit.report.templating import fill
from prefaudit.studies.gold_winner import DECIDING
from prefaudit.studies.trial.cases import Case, Cases
from prefaudit.studies.trial.conduct import Conduct
from prefaudit.studies.trial.measures import OUTCOMES
from prefaudit.studies.trial.result import Trial
from prefaudit.studies.trial.standings import Standings
from prefaudit.studies.trial.sway import MATTERS, SWAYS
from prefaudit.studies.trial.tables import calls_table, vote_log
from prefaudit.text import excerpt, printable

_ROOM_BESIDE_MEANINGS = 26


@dataclass(frozen=True, repr=False, eq=False)
class TrialReport(Document):
    """The result of `prefaudit.trial`.

    Attributes
    ----------
    winner : str or None
        The guideline that is shown to be ahead of every other on gold, if there is one.
    headline : str
        The outcome in a sentence.
    complete : bool
        Whether every call was answered. If not, run the same trial again to go on.
    votes : pandas.DataFrame
        The judges' votes under the whole guidelines, as a vote log.
    calls : pandas.DataFrame
        Every call that was answered, with its `reply` and our `reading` of it.
    result : Trial
        All that was measured.
    """

    FILES = ("trial.html", "trial.json", "votes.parquet", CALLS_FILE)

    result: Trial
    conduct: Conduct
    inputs: list[Path]

    @property
    def winner(self) -> str | None:
        return self.result.winner

    @property
    def headline(self) -> str:
        return self.result.headline

    @property
    def complete(self) -> bool:
        return not self.conduct.unanswered

    @cached_property
    def calls(self) -> pd.DataFrame:
        calls = calls_table(self.result.answers)
        calls.attrs = {"prefaudit_calls": self.SCHEMA_VERSION}
        return calls

    @cached_property
    def votes(self) -> pd.DataFrame:
        return vote_log(self.calls)

    def contents(self) -> Mapping[str, bytes]:
        tables = (self.votes.to_parquet(), self.calls.to_parquet())
        return {**super().contents(), **dict(zip(self.FILES[2:], tables, strict=True))}

    @cached_property
    def _findings(self) -> dict[str, list[str]]:
        trial = self.result
        return {
            "cautions": [*self.conduct.cautions(), *wording.cautions(trial)],
            "gold": list(wording.on_gold(trial)),
            "sways": list(wording.on_sways(trial)),
            "ambiguity": [wording.on_ambiguity(trial, found) for found in trial.ambiguities],
            "rules": list(wording.on_rules(trial)),
            "people": list(wording.on_people(trial)),
        }

    @cached_property
    def _cases(self) -> Cases:
        return Cases(self.result.answers)

    @cached_property
    def _open_pairs(self) -> list[list[Case]]:
        return [[self._cases.of_ambiguity(each.arm, pair) for pair in each.pairs] for each in self.result.ambiguities]

    @cached_property
    def _moved_pairs(self) -> list[list[Case]]:
        return [[self._cases.of_rule(effect, *moved) for moved in effect.moved] for effect in self.result.rules]

    def _json_body(self) -> dict[str, Any]:
        trial, guidelines = self.result, self.result.answers.protocol.guidelines
        return {
            "winner": self.winner,
            "headline": self.headline,
            "advice": trial.advice,
            "complete": self.complete,
            "findings": self._findings,
            **_plain(trial.together),
            "judges": {judge: _plain(panel) for judge, panel in trial.by_judge.items()},
            "sways": [
                {name: getattr(s, name) for name in ("guideline", "judge", "verdicts", "habit")} for s in trial.sways
            ],
            "readings": trial.readings,
            "ambiguity": {
                guidelines[found.arm].name: {
                    "pairs": list(map(asdict, cases)),
                    "expected_from_noise": found.by_noise,
                    "unproven": found.unproven,
                    "excess_flips": found.excess and found.excess.to_dict(),
                }
                for found, cases in zip(trial.ambiguities, self._open_pairs, strict=True)
            },
            "rules": [
                {
                    "guideline": guidelines[effect.whole].name,
                    "number": effect.rule.number,
                    "text": effect.rule.text,
                    "effect": effect.effect,
                    "metrics": {name: metric.to_dict() for name, metric in effect.metrics.items()},
                    "pairs": list(map(asdict, cases)),
                }
                for effect, cases in zip(trial.rules, self._moved_pairs, strict=True)
            ],
            "people": [
                {"guideline": row.note, "judge": row.name, "verdict": row.verdict, "metrics": row.to_dict()["metrics"]}
                for row in trial.stand_ins
            ],
            "guidelines": {guideline.name: guideline.text for guideline in guidelines},
            "run": self.conduct.to_dict(),
        }

    def to_html(self) -> str:
        trial = self.result
        return fill(
            "trial.html",
            trial=trial,
            protocol=trial.answers.protocol,
            conduct=self.conduct,
            findings=self._findings,
            outcomes=OUTCOMES,
            sway_words=SWAYS,
            wording=wording,
            pictures=study_pictures(self._charts()),
            open_pairs=self._open_pairs,
            rules=list(zip(trial.rules, self._moved_pairs, strict=True)),
            failures=self._cases.of_failures(),
        )

    def summary(self) -> Group:
        arms, table = self.result.together.arms, Table(box=None, header_style="bold", pad_edge=False)
        table.add_column()
        for row in arms:
            table.add_column(Text(excerpt(row.name)), justify="right", overflow="fold")
        has_room = sum(max(len(excerpt(row.name)), 6) + 2 for row in arms) <= _ROOM_BESIDE_MEANINGS
        if has_room:
            table.columns[0].no_wrap = True
            table.add_column(style="dim")
        for name, outcome in OUTCOMES.items():
            if any(name in row.metrics for row in arms):
                cells = (row.metrics[name].shown if name in row.metrics else "" for row in arms)
                table.add_row(outcome.label, *cells, *[outcome.meaning] * has_room)
        findings = dict(self._findings)
        cautions = [Text(printable(line), "yellow") for line in findings.pop("cautions")]
        lines: list[Text] = []
        for name, told in findings.items():
            if told:
                lines += [Text(f"\n{wording.TITLES[name]}", "bold"), *(Text(printable(line)) for line in told)]
        return Group(
            Text(printable(self.headline), "bold"),
            *([Text(printable(self.result.advice))] if self.result.advice else []),
            *cautions,
            Group("", table, *lines) if len(self.votes) else Group(),
            "",
            *(Text(printable(line)) for line in self.conduct.account()),
        )

    def _charts(self) -> list[Chart]:
        panels = self.result.by_judge

        def chart(name: str, reference: float | None) -> Chart:
            rows = [
                (f"{judge}: {row.name}" if len(panels) > 1 else row.name, row.metrics[name])
                for judge, panel in panels.items()
                for row in panel.arms
                if name in row.metrics
            ]
            return IntervalChart(OUTCOMES[name].label, "", rows, reference, MATTERS if reference else 0.0)

        return [chart(DECIDING, None), chart("left_share", 0.5)]


def _plain(panel: Standings) -> dict[str, Any]:
    return {
        "arms": {row.name: row.to_dict()["metrics"] for row in panel.arms},
        "differences": [difference.to_dict() for difference in panel.differences],
    }
