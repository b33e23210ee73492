"""A format's winner columns, one for each criterion."""

from collections.abc import Mapping

from prefaudit.readers.options import ReadOptions
from prefaudit.readers.shapes.annotator_columns import unstack_answers
from prefaudit.readers.source import Source


def split_by_criterion(source: Source, options: ReadOptions, criteria: Mapping[str, str]) -> None:
    """`criteria` maps columns to what they ask. A user who names the winner's columns gets only those."""
    present = [name for name in criteria if source.column(name) is not None]
    if not present or "winner" in options.columns or {"*", ","} & set(options.columns.get("criterion", "")):
        return
    source.roles["criterion"] = unstack_answers(source, present).map(criteria)
