"""Sparse matrices, against the same sums on dense ones."""

import numpy as np
import pytest

from tamis.arrays import sparse
from tamis.arrays.sparse import Sparse


@pytest.mark.parametrize("entries", [0, 1, 30, 2000])
def test_products_agree_with_dense_ones_whatever_rows_are_empty(entries, monkeypatch):
    monkeypatch.setattr(sparse, "PIECE", 7)
    random = np.random.default_rng(entries)
    rows, columns = random.integers(1, 39, (2, entries))
    dense = np.zeros((40, 40))
    np.add.at(dense, (rows, columns), 1)
    counted, other = Sparse.counted(rows, columns, 40), random.random((40, 3))
    for matrix, expected in ((counted, dense), (counted.transposed, dense.T)):
        assert matrix @ other == pytest.approx(expected @ other)
        assert matrix.sums(other[:, 0]) == pytest.approx((expected > 0) @ other[:, 0])
        assert matrix.column_sizes().tolist() == (expected > 0).sum(0).tolist()
