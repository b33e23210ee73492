"""The gold that each person missed, to learn from. Gold that is probably wrong is not among it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from prefaudit.actions.panel import Panel
from prefaudit.actions.quoting import quoted, with_marks
from prefaudit.actions.wrong_gold import GoldCheck
from prefaudit.votes.arrays import first_rows, joint_codes
from prefaudit.votes.dtypes import TEXT

MOST_MISSES = 25
"""For each person and criterion."""
_WIDTH = 3_000
_COLUMNS = ["annotator", "criterion", "winner", "gold", "task_id", "prompt", "left_text", "right_text"]


def missed_gold(panels: Sequence[Panel], gold: Sequence[GoldCheck], key: Mapping[str, str]) -> pd.DataFrame:
    """A row for each pair that someone missed, with its sides as they had them."""
    parts = []
    for panel, check in zip(panels, gold, strict=True):
        log = panel.log
        rows = np.flatnonzero(check.missed & ~check.doubted & ~log.by_judge & log.filled("annotator"))
        rows = np.sort(rows[first_rows(joint_codes(log.annotator_and_pair[rows]))])
        rows = rows[pd.Series(rows).groupby(log.annotator[rows]).cumcount().to_numpy() < MOST_MISSES]
        table = log.select(rows).table.reindex(columns=[*_COLUMNS, "left", "right"]).astype(TEXT)
        # Items' names would unblind the work, and serve only where there are no texts.
        texts = {f"{side}_text": table[f"{side}_text"].fillna(table[side]) for side in ("left", "right")}
        parts.append(table.assign(**texts)[_COLUMNS])
    missed = pd.concat(parts, ignore_index=True)
    return missed.assign(**{name: quoted(with_marks(missed[name], key), _WIDTH) for name in _COLUMNS[4:]})
