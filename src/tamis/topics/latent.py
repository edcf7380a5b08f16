"""Latent semantic analysis: TF-IDF, reduced to its main axes (Deerwester and others, 1990)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tamis.arrays import Floats, Terms, positions, unit
from tamis.arrays.sparse import Sparse
from tamis.text.terms import Bag

MOST_AXES = 100
MOST_TERMS = 20_000


@dataclass(frozen=True)
class Latent:
    """`axes` has a row for each of the sorted `terms`, with the term's IDF multiplied in."""

    terms: Terms
    axes: Floats

    @classmethod
    def empty(cls) -> Latent:
        return cls(np.zeros(0, np.uint32), np.zeros((0, 0), np.float32))

    @classmethod
    def fit(cls, bags: Sequence[Bag]) -> Latent:
        terms, pages = np.unique(np.concatenate([bag.terms for bag in bags]), return_counts=True)
        common = np.sort(np.argsort(-pages, kind="stable")[: min(MOST_TERMS, (pages > 1).sum())])
        if not len(common):
            return cls.empty()
        idf = (1 + np.log((1 + len(bags)) / (1 + pages[common]))).astype(np.float32)
        matrix = counts_matrix(bags, terms[common])
        values, rows = matrix.values * idf[matrix.columns], matrix.rows()
        lengths = np.sqrt(np.bincount(rows, values * values)).astype(np.float32)
        matrix = replace(matrix, values=values / lengths[rows])
        axes = _main_axes(matrix, min(MOST_AXES, max(len(bags) // 4, 10)))
        return cls(terms[common], axes * idf[:, None])

    def project(self, bags: Sequence[Bag]) -> Floats:
        """A unit vector for each page."""
        return unit(counts_matrix(bags, self.terms) @ self.axes)


def counts_matrix(bags: Sequence[Bag], terms: Terms) -> Sparse:
    """A sparse matrix of 1 + ln(count), with a row for each page and a column for each term."""
    columns = positions(terms, np.concatenate([bag.terms for bag in bags]))
    known = columns < len(terms)
    values = 1 + np.log(np.concatenate([bag.counts for bag in bags])[known])
    ends = np.append(0, np.cumsum(known))[np.cumsum([0, *(len(bag.terms) for bag in bags)])]
    return Sparse(ends, columns[known], values, len(terms))


def _main_axes(matrix: Sparse, count: int) -> Floats:
    """Right singular vectors, by a seeded randomized SVD (Halko, Martinsson and Tropp, 2011)."""
    shape = (len(matrix), min(count + 10, len(matrix), matrix.width))
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix @ (matrix.transposed @ basis))[0]
    small = matrix.transposed @ basis
    squares, turns = np.linalg.eigh(small.T @ small)
    best = np.flatnonzero(squares > 1e-4)[::-1][:count]
    axes: Floats = small @ turns[:, best] / np.sqrt(squares[best])
    return axes
