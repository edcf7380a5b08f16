"""Names for the kinds of array that pass between stages, and the small sums they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    """Where each of `wanted` stands in the sorted array `known`; `len(known)` where it is absent."""
    if not len(known):
        return np.zeros(wanted.shape, np.intp)
    at = known.searchsorted(wanted)
    return np.where(known.take(at, mode="clip") == wanted, at, len(known))
