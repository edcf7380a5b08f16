"""Sparse matrices in NumPy alone, since SciPy would be a third of the install."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.arrays import Floats, Ints

# A product with a vector takes about this many entries at once, which stay in the CPU's cache.
PIECE = 2**16


@dataclass(frozen=True)
class Sparse:
    """Compressed rows: row i has the `columns` and `values` from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    columns: Ints
    values: NDArray[Any]
    width: int

    @classmethod
    def counted(cls, rows: Ints, columns: Ints, size: int) -> Sparse:
        """A square matrix of how many times each pair of a row and a column is given."""
        cells = rows.astype(np.int64) << 32
        cells |= columns
        cells.sort()
        firsts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))[: len(cells)]
        counts, cells = np.diff(firsts, append=len(cells)).astype(np.int32), cells[firsts]
        starts = cells.searchsorted(np.arange(size + 1, dtype=np.int64) << 32)
        return cls(starts, cells.astype(np.int32), counts, size)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def row_sizes(self) -> Ints:
        return np.diff(self.starts)

    def column_sizes(self) -> Ints:
        return np.bincount(self.columns, minlength=self.width)

    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.row_sizes)

    @cached_property
    def transposed(self) -> Sparse:
        # Each column has its entry's place packed beside it: sorting is far quicker than argsort.
        order = self.columns.astype(np.int64) << 32
        order |= np.arange(len(order), dtype=np.uint32)
        order.sort()
        order &= 2**32 - 1
        starts = np.append(0, self.column_sizes().cumsum())
        return Sparse(starts, self.rows().take(order), self.values.take(order), len(self))

    def __matmul__(self, dense: Floats) -> Floats:
        product = np.zeros((len(self), dense.shape[1]), np.result_type(self.values, dense))
        columns, values = self.columns.astype(np.intp), self.values
        for row, (start, end) in zip(product, pairwise(self.starts.tolist()), strict=True):
            np.dot(values[start:end], dense.take(columns[start:end], 0), out=row)
        return product

    def sums(self, vector: Floats) -> Floats:
        """The product with a vector, as if each entry were 1."""
        sums = np.zeros(len(self))
        for rows, columns, starts in self._pieces:
            # No column is out of range, and "wrap" skips the check.
            sums[rows] = np.add.reduceat(vector.take(columns, mode="wrap"), starts)
        return sums

    @cached_property
    def _pieces(self) -> list[tuple[Ints, Ints, Ints]]:
        """Runs of rows that have entries, with their columns and where each row starts in those."""
        filled = np.flatnonzero(self.row_sizes)
        cuts = np.flatnonzero(np.diff(self.starts[filled] // PIECE)) + 1
        pieces: list[tuple[Ints, Ints, Ints]] = []
        for rows in filter(len, np.split(filled, cuts)):
            first, last = self.starts[rows[0]], self.starts[rows[-1] + 1]
            pieces.append((rows, self.columns[first:last], self.starts[rows] - first))
        return pieces
