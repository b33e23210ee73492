"""Linear algebra on the weighted graph of comparisons. Solutions sum to zero within each component."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, splu

from prefaudit.votes.arrays import Floats, Ints, first_rows, sum_by

MOST_DENSE_ITEMS = 300
_MOST_INVERTED_ITEMS = 1000
_CG_STEPS = 500
_PROBES = 64


@dataclass(frozen=True, eq=False)
class Laplacian:
    matrix: Any
    """Dense for a few items, sparse beyond that."""
    component: Ints

    @classmethod
    def of(cls, left: Ints, right: Ints, weight: Floats, component: Ints) -> "Laplacian":
        size = len(component)
        weight = weight * (left != right)
        degree = np.bincount(left, weight, size) + np.bincount(right, weight, size)
        if size <= MOST_DENSE_ITEMS:
            edges = np.bincount(left * size + right, weight, size * size).reshape(size, size)
            return cls(np.diag(degree) - edges - edges.T, component)
        edges = sparse.csr_array((weight, (left, right)), shape=(size, size))
        return cls((sparse.diags_array(degree) - edges - edges.T).tocsr(), component)

    def centre(self, columns: Floats) -> Floats:
        return columns - (sum_by(self.component, columns) / np.bincount(self.component)[:, None])[self.component]

    def solve(self, columns: Floats) -> Floats:
        """The pseudo-inverse times `columns`."""
        columns = self.centre(columns)
        if not sparse.issparse(self.matrix):
            return self.centre(np.linalg.solve(self.matrix + np.diag(self._anchors), columns))
        solution = np.zeros_like(columns)
        degree = self.matrix.diagonal()
        jacobi = sparse.diags_array(1 / np.where(degree > 0, degree, 1))
        for index, column in enumerate(columns.T):
            solution[:, index], unfinished = cg(self.matrix, column, rtol=1e-9, maxiter=_CG_STEPS, M=jacobi)
            if unfinished:
                # Conjugate gradients crawl along chains, which is where a sparse factorisation stays sparse.
                return self.centre(self._factor.solve(columns))
        return self.centre(solution)

    @cached_property
    def _anchors(self) -> Floats:
        """Ties one item in each component to zero, which makes the matrix invertible."""
        anchors = np.zeros(len(self.component))
        roots = first_rows(self.component)
        degree = self.matrix.diagonal()[roots]
        anchors[roots] = np.where(degree > 0, degree, 1)
        return anchors

    @cached_property
    def _factor(self) -> Any:
        anchored = (self.matrix + sparse.diags_array(self._anchors)).tocsc()
        return splu(anchored, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def inverse_diagonal(self) -> Floats:
        """The diagonal of the pseudo-inverse: exact for components of up to 1,000 items, sampled for larger ones."""
        sizes = np.bincount(self.component)[self.component]
        diagonal = self._sampled_diagonal(sizes) if sizes.max() > _MOST_INVERTED_ITEMS else np.zeros(len(sizes))
        matrix = sparse.csr_array(self.matrix)
        for size in np.unique(sizes[(sizes > 1) & (sizes <= _MOST_INVERTED_ITEMS)]):
            members = np.flatnonzero(sizes == size)
            members = members[np.argsort(self.component[members], kind="stable")]
            entries = matrix[members][:, members].tocoo()
            blocks = np.zeros((len(members), size))
            blocks[entries.row, entries.col % size] = entries.data
            inverses = np.linalg.inv(blocks.reshape(-1, size, size) + 1 / size)
            diagonal[members] = np.diagonal(inverses, axis1=1, axis2=2).ravel() - 1 / size
        return diagonal

    def _sampled_diagonal(self, sizes: Ints) -> Floats:
        """If b has covariance L, then x = L⁺b has covariance L⁺. The part b / degree of x is known exactly."""
        edges = sparse.triu(self.matrix, k=1).tocoo()
        rng = np.random.default_rng(0)
        noise = np.empty((len(sizes), _PROBES))
        for probe in range(_PROBES):
            flow = np.sqrt(-edges.data) * rng.choice([-1.0, 1.0], len(edges.data))
            noise[:, probe] = np.bincount(edges.row, flow, len(sizes)) - np.bincount(edges.col, flow, len(sizes))
        degree = np.where(sizes > 1, self.matrix.diagonal(), np.inf)
        remainder = self.solve(noise) - noise / degree[:, None]
        return (1 - 2 / sizes) / degree + np.square(remainder).mean(axis=1)
