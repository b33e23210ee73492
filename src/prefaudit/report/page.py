"""The report as one self-contained HTML page."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from prefaudit.audits.core.budget import FALSE_ALARM_RATE
from prefaudit.audits.core.finding import Chart, Finding
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.report.commands import ON_THE_TRAINING_FILE, PLACEHOLDER
from prefaudit.report.figures import has_points, pictures
from prefaudit.report.gauges import Strip, acceptable
from prefaudit.report.scores_section import scores_section
from prefaudit.report.templating import fill
from prefaudit.text import counted
from prefaudit.votes.examples import MOST_EXAMPLES, Example


def render(report: Any) -> str:
    """`report` is an audit's. Only the templates read its fields, so this module need not know its class."""
    return fill(
        "report.html",
        report=report,
        pictures=pictures,
        exhibit=_exhibit,
        exhibit_rest=_rest,
        strip_of=Strip.of,
        acceptable=acceptable,
        counted=counted,
        leaderboards=scores_section(report),
        truth_pictures=pictures([report.truth.chart]),
        nothing_to_change=NOTHING_TO_CHANGE,
        placeholder=PLACEHOLDER,
        on_the_training_file=ON_THE_TRAINING_FILE,
        false_alarm_rate=FALSE_ALARM_RATE,
    )


@dataclass(frozen=True)
class _Exhibit:
    charts: list[Chart]
    examples: dict[str, list[Example]]


def _exhibit(finding: Finding) -> _Exhibit:
    """What a flag shows unfolded: one chart, and the first examples of its first subjects."""
    subjects = {subject: votes for subject, votes in finding.examples.items() if votes}
    turns = zip_longest(*([subject] * len(votes) for subject, votes in subjects.items()))
    picked = [subject for turn in turns for subject in turn if subject is not None][:MOST_EXAMPLES]
    examples = {subject: votes[: picked.count(subject)] for subject, votes in subjects.items()}
    return _Exhibit(list(filter(has_points, finding.charts))[:1], examples)


def _rest(finding: Finding, shown: _Exhibit | None) -> _Exhibit:
    shown = shown or _Exhibit([], {})
    return _Exhibit(
        [chart for chart in finding.charts if not any(chart is each for each in shown.charts)],
        {
            subject: [vote for vote in votes if vote not in shown.examples.get(subject, ())]
            for subject, votes in finding.examples.items()
        },
    )
