"""The terminal summary. Everything goes through `Text`, so users' words are never markup."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.report.document import Report
from prefaudit.report.wording import VERDICT_WORDS
from prefaudit.text import printable

_COLOURS = {"flag": "bold red", "inconclusive": "yellow", "not_measurable": "dim", "clear": "green"}


def summary(report: Report) -> Group:
    findings = Table.grid(padding=(0, 2))
    for _ in range(2):
        findings.add_column(no_wrap=True)
    findings.add_column(overflow="fold")
    for name, _, finding in report.worst_first:
        words = finding.summary + (f"\n→ {finding.advice}" if finding.verdict == "flag" else "")
        findings.add_row(Text(VERDICT_WORDS[finding.verdict], _COLOURS[finding.verdict]), name, Text(printable(words)))
    planted = [
        Text(f"{effect.planted.label}: planted {effect.planted}, found {effect.found}")
        for effect in report.planted.values()
        if effect.found and effect.found.interval
    ]
    log = report.overview
    return Group(
        Text(log.describe() + (f" {log.account_for_rows()}" if log.skipped else "")),
        Text(report.headline, "bold"),
        "",
        findings,
        "",
        *planted,
    )
