"""What a Bradley-Terry model is fitted to: outcomes counted per pairing."""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by

TIE_RULES = ("davidson", "half", "drop")


@dataclass(frozen=True)
class Comparisons:
    left: Ints
    right: Ints
    counts: Floats
    """Columns: left wins, right wins, ties."""
    covariates: Floats
    """One column for each thing that may favour the left side, such as a constant or a length difference."""
    items: int

    @classmethod
    def of(
        cls, credit: Floats, weight: Floats, *, items: Ints | None = None, covariates: Floats | None = None
    ) -> "Comparisons":
        """From the left side's credit per vote. Without `items`, only the covariates explain the votes."""
        left, right = np.zeros((2, len(credit)), dtype=np.int64) if items is None else items
        counts = (credit[:, None] == np.array([1.0, 0.0, 0.5])) * weight[:, None]
        size = int(max(left.max(initial=0), right.max(initial=0))) + 1
        return cls(left, right, counts, np.empty((len(credit), 0)) if covariates is None else covariates, size)

    def take(self, rows: Mask | Ints) -> "Comparisons":
        return Comparisons(self.left[rows], self.right[rows], self.counts[rows], self.covariates[rows], self.items)

    def aggregated(self) -> "Comparisons":
        """One row for each distinct pairing."""
        cell = joint_codes(self.left * self.items + self.right, *self.covariates.T)
        return replace(self.take(first_rows(cell)), counts=sum_by(cell, self.counts))

    def under(self, tie_rule: str) -> "Comparisons":
        """Ties kept for Davidson's model, shared between the sides, or dropped."""
        if tie_rule == "davidson":
            return self
        share = 0.5 if tie_rule == "half" else 0.0
        return replace(self, counts=self.counts @ np.array([[1, 0, 0], [0, 1, 0], [share, share, 0]]))
