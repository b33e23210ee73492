"""An audit's results, and the files made from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefaudit.actions.results import Actions
from prefaudit.audits.core.audit import Heading
from prefaudit.audits.core.finding import Finding, Remedy
from prefaudit.ranking.leaderboard import Leaderboard
from prefaudit.ranking.settled import Settlement
from prefaudit.readers.io.folders import KEY_FILE
from prefaudit.report.action_files import WithActions
from prefaudit.report.commands import LogArguments
from prefaudit.report.first_step import Addition, FirstStep, additions, first_step
from prefaudit.report.levels import Level
from prefaudit.report.news import News
from prefaudit.report.previous import Look
from prefaudit.report.wording import VERDICT_WORDS
from prefaudit.stats.metric import Metric, json_number
from prefaudit.studies.against_truth import AgainstTruth
from prefaudit.studies.planted import Planted
from prefaudit.text import counted, listed
from prefaudit.votes.overview import Overview

if TYPE_CHECKING:  # it brings in the sampler and the workers, which a plain audit does not need
    from prefaudit.studies.blind_spots.planting import BlindSpots


@dataclass(frozen=True, repr=False)
class Report(WithActions):
    """The result of `prefaudit.audit`. In a notebook it shows itself as the page.

    Attributes
    ----------
    findings : dict of str to Finding
        By audit id: the verdict, a summary, advice and the numbers behind them.
    flags : list of str
        The ids of the audits that found a problem.
    new_flags : list of str
        Those that the previous report did not flag, or that name someone new. Without a previous report, all of them.
    unsettled : list of str
        The ids of the audits that were inconclusive or not measurable.
    headline : str
        The outcome in a sentence or two.
    thresholds : dict of str to float
        By audit id: what counted as large enough to matter.
    headings : dict of str to Heading
        By audit id: its title, and its threshold in words.
    overview : Overview
        What was read: counts, the columns used and a few example votes.
    leaderboards : dict of str to Leaderboard
        By criterion. Where the log asks one question, the criterion's name is empty.
    settlements : dict of str to Settlement
        By criterion: whether the leaderboard is settled, and how many more votes that would take.
    look : Look
        Where this report stands among those on its campaign.
    news : News or None
        What has changed since the previous report, if one was given.
    blind_spots : BlindSpots or None
        The smallest fault of each kind that the log would have revealed, if that was asked for.
    planted : dict of str to Planted
        For a simulation, each planted effect beside what was found.
    key : mapping of str to str
        From each pseudonym to the id that it stands for.
    annotators, review : pandas.DataFrame
        A scorecard for each annotator, and the pairs that most deserve another vote or a ruling.

    Examples
    --------
    >>> import pandas as pd, prefaudit
    >>> votes = pd.DataFrame({"left": ["a", "b"] * 100, "right": ["b", "a"] * 100, "winner": "left"})
    >>> report = prefaudit.audit(votes, only=["position"], order="randomised")
    >>> report.flags
    ['position']
    >>> report.to_dict()["findings"]["position"]["verdict"]
    'flag'
    """

    FILES = ("report.html", "report.json")
    KEY_NAME = KEY_FILE

    overview: Overview
    findings: dict[str, Finding]
    thresholds: dict[str, float]
    headings: dict[str, Heading]
    leaderboards: dict[str, Leaderboard]
    settlements: dict[str, Settlement]
    look: Look
    inputs: list[Path] = field(default_factory=list)
    news: News | None = None
    scenario: str | None = None
    seed: int | None = None
    planted: dict[str, Planted] = field(default_factory=dict)
    truth: AgainstTruth = field(default_factory=AgainstTruth)
    outcomes: dict[str, Metric] = field(default_factory=dict)
    ending: str = ""
    blind_spots: "BlindSpots | None" = None
    key: Mapping[str, str] = field(default_factory=dict)
    actions: Actions = field(default_factory=Actions, compare=False)
    log_arguments: LogArguments = field(default_factory=LogArguments)
    is_finished: bool = False

    @property
    def flags(self) -> list[str]:
        """The ids of the audits that found a problem."""
        return [name for name, finding in self.findings.items() if finding.verdict == "flag"]

    @property
    def new_flags(self) -> list[str]:
        """The ids of the audits that flag something which the previous report did not."""
        return self.news.flags if self.news else self.flags

    @property
    def unsettled(self) -> list[str]:
        """The ids of the audits that are neither flagged nor clear."""
        return [name for name, finding in self.findings.items() if finding.verdict not in ("flag", "clear")]

    @property
    def leaderboard(self) -> Leaderboard | None:
        return self.leaderboards.get("")

    @property
    def worst_first(self) -> list[tuple[str, str, Finding]]:
        """Each finding with its id and title."""
        order = sorted(self.findings, key=lambda name: list(VERDICT_WORDS).index(self.findings[name].verdict))
        return [(name, self.headings[name].title, self.findings[name]) for name in order]

    @property
    def first_step(self) -> FirstStep | None:
        return first_step(self.findings, self.new_flags)

    @property
    def additions(self) -> list[Addition]:
        return additions(self.findings)

    @cached_property
    def levels(self) -> dict[str, Level]:
        knows = all(panel.log.knows_responses for panel in self.actions.panels)
        each = {name: Level.of(name, finding, knows_responses=knows) for name, finding in self.findings.items()}
        return {name: level for name, level in each.items() if level}

    def command(self, remedy: Remedy, *, shared: bool = False) -> str:
        """The remedy as a line for the shell."""
        return self.log_arguments.command(remedy, self.key, shared=shared)

    @property
    def headline(self) -> str:
        unsettled = len(self.unsettled)
        rest = f"{unsettled} of {len(self.findings)} audits" if len(self.findings) > 1 else "the audit"
        rest += " could not be settled."
        if self.flags:
            new, old = self.new_flags, [name for name in self.flags if name not in self.new_flags]
            found = f"{counted(len(new), 'new problem' if self.news else 'problem')} found: {self.titles(new)}."
            told = [found if new else "No new problem.", *([f"Still flagged: {self.titles(old)}."] if old else [])]
            told += [rest] if unsettled else []
        else:
            told = [f"Nothing is flagged, but {rest}" if unsettled else "Nothing is flagged, and every audit is clear."]
        if self.news and self.news.unchecked:
            told.append(f"Flagged before, and not checked this time: {self.titles(self.news.unchecked)}.")
        return " ".join(told)

    def titles(self, names: list[str]) -> str:
        return listed([self.headings[name].in_sentence for name in names], most=len(names))

    def _finding_json(self, name: str, finding: Finding) -> dict[str, Any]:
        remedy, level = finding.remedy if finding.verdict == "flag" else None, self.levels.get(name)
        return finding.to_dict() | {
            "remedy": remedy and {"command": self.command(remedy, shared=True), "does": remedy.does},
            "level": level and level.to_dict(),
        }

    def _json_body(self) -> dict[str, Any]:
        leaderboards = self.leaderboards
        document: dict[str, Any] = {
            "log": self.overview.to_dict(),
            "thresholds": self.thresholds,
            "findings": {name: self._finding_json(name, finding) for name, finding in self.findings.items()},
            "scores": [
                row for criterion, leaderboard in leaderboards.items() for row in _score_rows(leaderboard, criterion)
            ],
            "score_notes": [
                f"{name}: {note}" if name else note
                for name, leaderboard in leaderboards.items()
                for note in leaderboard.notes
            ],
            "settled": [{"criterion": name} | each.to_dict() for name, each in self.settlements.items()],
            "unseating": [
                {"criterion": name} | each.unseating.to_dict() for name, each in leaderboards.items() if each.unseating
            ],
            "tie_parameter": self.leaderboard.nu if self.leaderboard else None,
            "look": self.look.model_dump(),
        }
        if self.news:
            document["since_previous"] = self.news.to_dict()
        if self.blind_spots:
            document["blind_spots"] = self.blind_spots.to_dict()
        if self.planted:
            effects = {name: effect.to_dict() for name, effect in self.planted.items()}
            document["simulation"] = {
                "scenario": self.scenario,
                "seed": self.seed,
                "effects": effects,
                "outcomes": {name: metric.to_dict() for name, metric in self.outcomes.items()},
                **self.truth.to_dict(),
            }
        return document

    def to_html(self) -> str:
        from prefaudit.report.page import render  # seaborn is slow to import, and only a page needs it

        return render(self)


def _score_rows(leaderboard: Leaderboard, criterion: str) -> list[dict[str, Any]]:
    def plain(row: dict[str, Any]) -> dict[str, Any]:
        return {key: json_number(value) if isinstance(value, float) else value for key, value in row.items()}

    rows = [
        plain(row) | ({"criterion": criterion} if criterion else {})
        for row in leaderboard.table.reset_index().to_dict("records")
    ]
    # Not `to_dict("records")`: without judges, pandas 3 gives an empty record for each row, and pandas 2.2 gives none.
    for row, scores in zip(rows, leaderboard.judges.to_numpy().tolist(), strict=False):
        row["judges"] = plain(dict(zip(leaderboard.judges.columns, scores, strict=True)))
    return rows
