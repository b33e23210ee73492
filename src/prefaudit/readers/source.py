"""A table as it stood in a file, before its columns mean anything."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.text import excerpt


@dataclass
class Source:
    cells: pd.DataFrame
    """Indexed by where each row stands, in `unit`s from 1."""
    unit: str = "row"
    skipped: Counter[str] = field(default_factory=Counter)

    def refuse(self, values: pd.Series, wrong: pd.Series, problem: str) -> None:
        """Raise for the first of `values` that is `wrong`. The series is named after its source column."""
        if wrong.any():
            first = values[wrong].head(1)
            where = f"{self.unit} {first.index[0]}, column '{excerpt(values.name)}'"
            raise InputError(f"{where}: '{excerpt(first.iloc[0])}' {problem}")
