"""The export that leaves out the votes which an audit of annotators has flagged."""

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Remedy
from prefaudit.audits.core.remedies import can_export


def export_without(context: Context, does: str) -> Remedy | None:
    return Remedy(does, "export") if can_export(context) else None


def export_without_judges(context: Context) -> Remedy | None:
    does = "Labels the pairs from the people's votes alone. Pairs that only a judge saw are left out."
    return None if context.everyone.by_judge.all() else export_without(context, does)
