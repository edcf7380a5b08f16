"""Names for the kinds of array that pass between stages, and the small sums they share."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.compression import compress, decompress

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Terms = NDArray[np.uint32]
Mask = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[..., None]
    return scaled


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def positions(known: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` stands in the sorted array `known`, or else `len(known)`."""
    if not len(known):
        return np.zeros(wanted.shape, np.intp)
    at = known.searchsorted(wanted)
    return np.where(known.take(at, mode="clip") == wanted, at, len(known))


def rows_of(table: NDArray[Any], places: Ints) -> NDArray[Any]:
    """`table[places]`, laid out by column: NumPy is slow along a last axis of a few numbers."""
    rows: NDArray[Any] = np.moveaxis(np.moveaxis(table.take(places, 0), -1, 0).copy(), 0, -1)
    return rows


def sums(rows: Floats, owner: Ints, count: int) -> Floats:
    """The sum of the rows of each owner from 0 to `count`. `owner` must not decrease."""
    totals = np.zeros((count, rows.shape[1]), rows.dtype)
    if len(owner):
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        totals[owner[starts]] = np.add.reduceat(rows, starts)
    return totals


def save_arrays(arrays: dict[str, Any]) -> bytes:
    """Plain arrays as bytes, with no pickle."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return compress(file.getvalue())


def load_arrays(saved: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(decompress(saved))))
