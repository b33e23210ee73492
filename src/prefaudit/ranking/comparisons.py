"""What a Bradley-Terry model is fitted to: outcomes counted per pairing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by

TIE_RULES = ("davidson", "half", "drop")
_BATCH = 16_384


@dataclass(frozen=True)
class Comparisons:
    left: Ints
    right: Ints
    counts: Floats
    """Columns: left wins, right wins, ties. Matrices are quickest with each column contiguous."""
    covariates: Floats
    """One column for each thing that may favour the left side, such as a constant or a length difference."""
    items: int

    @classmethod
    def of(
        cls, credit: Floats, weight: Floats, *, items: Ints | None = None, covariates: Floats | None = None
    ) -> "Comparisons":
        """From the left side's credit per vote. Without `items`, only the covariates explain the votes."""
        left, right = np.zeros((2, len(credit)), dtype=np.int64) if items is None else items
        counts = ((credit == np.array([[1.0], [0.0], [0.5]])) * weight).T
        size = int(max(left.max(initial=0), right.max(initial=0))) + 1
        return cls(left, right, counts, np.empty((len(credit), 0)) if covariates is None else covariates, size)

    def take(self, rows: Mask | Ints) -> "Comparisons":
        if rows.dtype == bool and rows.all():
            return self
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        counts, covariates = (matrix.T.take(places, axis=1).T for matrix in (self.counts, self.covariates))
        return Comparisons(self.left[places], self.right[places], counts, covariates, self.items)

    def batches(self) -> Iterator["Comparisons"]:
        """Runs of rows short enough for the work on each to stay in the processor's cache."""
        size = max(_BATCH, self.items)
        for start in range(0, max(1, len(self.left)), size):
            rows = slice(start, start + size)
            yield Comparisons(self.left[rows], self.right[rows], self.counts[rows], self.covariates[rows], self.items)

    @cached_property
    def totals(self) -> Floats:
        return self.counts @ np.ones(3)

    @property
    def has_few_pairings(self) -> bool:
        return self.items**2 < len(self.left)

    def sum_by_pairing(self, parts: Iterable[Floats | list[Floats]]) -> tuple[Ints, Ints, Floats]:
        """The left items, the right items and the sums. `parts` has some rows of values for each of the `batches`.

        It keeps a table of all possible pairings, so ask `has_few_pairings` first.
        """
        sums: Floats = np.empty((0, 0))
        for batch, rows in zip(self.batches(), parts, strict=True):
            sums = sums if sums.size else np.zeros((len(rows), self.items**2))
            cell = batch.left * self.items + batch.right
            for total, values in zip(sums, rows, strict=True):
                np.add.at(total, cell, values)
        cells = np.flatnonzero(sums.any(axis=0))
        return *np.divmod(cells, self.items), sums.take(cells, axis=1)

    def aggregated(self) -> "Comparisons":
        """One row for each distinct pairing, unless covariates tell its votes apart."""
        if any((column != column[:1]).any() for column in self.covariates.T):
            return self
        if self.has_few_pairings:
            left, right, counts = self.sum_by_pairing(batch.counts.T for batch in self.batches())
            return Comparisons(left, right, counts.T, np.repeat(self.covariates[:1], len(left), axis=0), self.items)
        key = self.left * self.items + self.right
        if (key[1:] > key[:-1]).all():
            return self
        cell = joint_codes(key)
        rows = first_rows(cell)
        return Comparisons(
            self.left[rows], self.right[rows], sum_by(cell, self.counts), self.covariates[rows], self.items
        )

    def pairings(self) -> "Comparisons":
        """One row for each distinct pairing, without the covariates."""
        return replace(self, covariates=self.covariates[:, :0]).aggregated()

    def under(self, tie_rule: str) -> "Comparisons":
        """Ties kept for Davidson's model, shared between the sides, or dropped."""
        if tie_rule == "davidson":
            return self
        share = 0.5 if tie_rule == "half" else 0.0
        return replace(self, counts=(np.array([[1, 0, share], [0, 1, share], [0, 0, 0]]) @ self.counts.T).T)
