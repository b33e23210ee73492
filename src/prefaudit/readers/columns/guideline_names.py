"""Less usual names for the guideline, such as "Guideline Version". The cells must bear the name out."""

import re

import pandas as pd
from pandas.api.types import is_scalar

from prefaudit.readers.columns.names import VERSION_WORDS, words
from prefaudit.readers.columns.suggestions import is_multiple_choice, sample
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source

_NAME = re.compile(rf"((annotat|label|rat)\w+ )?guidelines?( ({VERSION_WORDS}))( id| name| no| number)?")
"""A `guideline_id` alone may be the rule that an annotator cited, and `guidelines` a score for keeping to them."""
_FLAGS = {"true", "false", "yes", "no", "y", "n"}
_ROWS = 500


def with_guideline(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Only where one column has such a name and a few short values. Otherwise the summary offers the column."""
    if "guideline" in roles or "guideline" in options.columns:
        return roles
    taken = {*source.reserved, *options.columns.values(), *(str(column.name) for column in roles.values())}
    found = [
        source.cells.iloc[:, index].rename(name)
        for index, name in enumerate(source.names)
        if "guideline" in name.lower() and name not in taken and _NAME.fullmatch(" ".join(words(name)))
    ]
    found = [column for column in found if holds_versions(column)]
    return roles | {"guideline": found[0]} if len(found) == 1 else roles


def holds_versions(column: pd.Series) -> bool:
    """Versions may be A and B or 1.1 and 1.2, but a column of yes and no says whether a guideline was followed."""
    if not all(map(is_scalar, column.iloc[:_ROWS])):
        return False
    values = sample(column)
    return is_multiple_choice(values) and not {value.lower() for value in values} <= _FLAGS
