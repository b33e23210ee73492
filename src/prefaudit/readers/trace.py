"""Where in the files each vote came from, and where the rows are that gave none."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prefaudit.readers.source import PLACES_IN_A_FILE, Source
from prefaudit.votes.arrays import Mask


@dataclass
class Trace:
    files: list[str] = field(default_factory=list)
    _kept: list[pd.DataFrame] = field(default_factory=list)
    _skipped: list[pd.DataFrame] = field(default_factory=list)

    def add(self, file: str, source: Source) -> None:
        """A source that joins several files has their names itself."""
        files = pd.Index(source.files or [file])

        def at(rows: pd.Index) -> pd.DataFrame:
            which, places = divmod(rows.to_numpy(np.int64), PLACES_IN_A_FILE)
            return pd.DataFrame({"file": files[which], "unit": source.unit, "number": pd.array(places, "Int64")}, which)

        self.files += files.tolist()
        self._kept += [] if source.kept is None else [at(source.places(source.kept)).reset_index(drop=True)]
        if source.dropped:
            skipped = pd.concat([at(rows).assign(reason=reason) for reason, rows in source.dropped])
            self._skipped.append(skipped.sort_index(kind="stable"))

    def skip_votes(self, votes: Mask, reason: str) -> None:
        if self._kept:
            every = self.kept()
            self._kept, self._skipped = [every[~votes]], [*self._skipped, every[votes].assign(reason=reason)]

    def kept(self) -> pd.DataFrame:
        """Row for row with the log; empty where votes do not come from single rows, as with ratings."""
        return pd.concat(self._kept, ignore_index=True) if self._kept else pd.DataFrame()

    def skipped(self) -> pd.DataFrame:
        return pd.concat(self._skipped, ignore_index=True) if self._skipped else pd.DataFrame()
