"""The terminal summary. Everything goes through `Text`, so users' words are never markup."""

from collections.abc import Collection

from rich.console import Group
from rich.table import Table
from rich.text import Text

from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.report.commands import ON_THE_TRAINING_FILE
from prefaudit.report.document import Report
from prefaudit.report.gauges import in_one_line
from prefaudit.report.scores import rigged
from prefaudit.report.wording import VERDICT_WORDS
from prefaudit.text import listed, printable, short_name

_COLOURS = {"flag": "bold red", "inconclusive": "yellow", "not_measurable": "dim", "clear": "green"}


def summary(report: Report) -> Group:
    planted = [
        Text(f"{effect.planted.label}: planted {effect.planted}, found {effect.found}")
        for effect in report.planted.values()
        if effect.found and effect.found.interval and effect.found.unit == effect.planted.unit
    ]
    log = report.overview
    is_notable = log.skipped or log.skipped_answers or log.formats or log.cautions
    return Group(
        Text(printable(log.describe() + (f" {log.account_for_rows()}" if is_notable else ""))),
        Text(printable(report.headline), "bold"),
        "",
        *_news(report),
        _verdicts(report),
        "",
        *_accuracies(report),
        *([Text(seats)] if (seats := report.things_to_act_on["seats"]) else []),
        *_settlements(report),
        *_blind_spots(report),
        *planted,
        *([Text(_campaign(report))] if report.outcomes else []),
    )


def _verdicts(report: Report) -> Table:
    table = _two_columns()

    def add(verdict: Verdict, lines: list[str]) -> None:
        for place, line in enumerate(lines):
            word = VERDICT_WORDS[verdict] if verdict == "flag" or not place else ""
            table.add_row(Text(word, _COLOURS[verdict]), Text(printable(line)))

    def having(verdict: Verdict) -> dict[str, Finding]:
        return {name: finding for name, finding in report.findings.items() if finding.verdict == verdict}

    told = {change.audit for change in report.news.changes if change.kind == "new_flag"} if report.news else set()
    flags, clear = having("flag"), having("clear")
    add("flag", [f"{name}: {each.summary}" for name, each in flags.items() if name not in told or each.criteria])
    add("inconclusive", [f"{name}: {_figures(each)}" for name, each in having("inconclusive").items()])
    add("not_measurable", _in_a_line(having("not_measurable")))
    low = [f"{name}: {level.in_brief}" for name, level in report.levels.items() if name in clear and level.is_low]
    add("clear", _in_a_line(clear) + low)
    return table


def _accuracies(report: Report) -> list[Text]:
    """Of the user's models. A flag's summary gives them already."""
    finding = report.findings.get("reward_model")
    if not finding or finding.verdict == "flag" or "accuracy" not in finding.metrics:
        return []
    rows = finding.tables.get("models")
    each = [f"{short_name(row.name)} {row.metrics['accuracy']}" for row in rows or ()]
    told = f"models: {listed(each, len(each))}" if each else f"model: {finding.metrics['accuracy']}"
    return [Text(printable(f"Accuracy of your {told}."))]


def _in_a_line(names: Collection[str]) -> list[str]:
    return [", ".join(names)] if names else []


def _figures(finding: Finding) -> str:
    return in_one_line(finding.gauge) if finding.gauge else finding.summary


def what_to_do(report: Report) -> list[str]:
    """Lines to print unbroken, so that the command can be copied."""
    if not (step := report.first_step):
        return []
    return [
        f"Do this first ({step.audit}): {step.advice}",
        *([f"  {report.command(step.remedy)}"] if step.remedy else []),
        *([ON_THE_TRAINING_FILE] if step.remedy and step.remedy.is_for_training_file else []),
    ]


def _settlements(report: Report) -> list[Text]:
    """More votes would not settle an order that colluding ones have a part in."""
    flagged, caution = rigged(report.findings), "The leaderboard includes the colluding votes."
    told = {name: caution if name in flagged else each.summary for name, each in report.settlements.items()}
    return [Text(printable(f"On {short_name(name)}: {words}" if name else words)) for name, words in told.items()]


def _news(report: Report) -> list[Text | Table]:
    if not (news := report.news):
        return []
    table = _two_columns()
    for change in news.changes:
        text = change.audit if change.kind == "new_clear" and not change.criterion else f"{change.audit}: {change.text}"
        table.add_row(Text(change.word, _COLOURS[change.tone]), Text(printable(text)))
    return [Text(printable(news.opening)), table, Text("")]


def _two_columns() -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    return table


def _blind_spots(report: Report) -> list[Text | Table]:
    if not (spots := report.blind_spots):
        return []
    table = Table.grid(padding=(0, 2))
    for limit in spots.limits.values():
        table.add_row(limit.fault.title, Text(printable(limit.finding)))
    return [Text("The smallest fault that this log would have revealed", "bold"), table, Text(spots.accusations + "\n")]


def _campaign(report: Report) -> str:
    accuracy = report.outcomes.get("accuracy")
    trained = f" A reward model trained on its votes orders {accuracy} of new pairs rightly." if accuracy else ""
    return report.ending + trained
