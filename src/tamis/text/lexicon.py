"""Converting every word of many texts at once, with no Python object for a word seen before."""

import threading
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.arrays import Ints
from tamis.text.words import spaced, words_of_chunk

SLOT_BITS = 18
POOL_BYTES = 16 * 2**20

_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)
_SLOT = np.dtype([("key", "u8"), ("first", "i4"), ("count", "i4")])


class Lexicon:
    """A `ChunkCache` for long texts: a direct-mapped table from a chunk's hash to a run of cells.

    `convert` gives each word's bytes, which must be a whole number of cells of type `cell`.
    `swaps` is a table for `bytes.translate`, which the texts pass first.
    """

    def __init__(
        self, convert: Callable[[list[str]], list[bytes]], cell: str, swaps: bytes | None = None
    ) -> None:
        self._convert, self._cell, self._swaps = convert, np.dtype(cell), swaps
        self._table = np.zeros(2**SLOT_BITS, _SLOT)
        self._pool = bytearray()
        self._lock = threading.Lock()

    def cells(self, texts: Sequence[str]) -> tuple[NDArray[np.generic], Ints]:
        """The cells of all the texts in order, and the bounds of each text among them."""
        encoded = [text.encode(errors="replace") for text in texts]
        data = spaced(b" ".join([b"", *encoded, b" " * 16]))
        data = data.translate(self._swaps) if self._swaps else data
        is_space = np.frombuffer(data, np.uint8) == 32
        starts, ends = ((is_space[1:] != is_space[:-1]).nonzero()[0] + 1).reshape(-1, 2).T.copy()
        with self._lock:
            runs = self._runs(data, starts, ends)
            before = np.zeros(len(runs) + 1, np.int32)
            runs["count"].cumsum(out=before[1:])
            places = (runs["first"] - before[:-1]).repeat(runs["count"])
            places += np.arange(len(places), dtype=np.int32)
            cells = np.frombuffer(self._pool, self._cell).take(places)
        offsets = [0, *accumulate(len(text) + 1 for text in encoded)]
        return cells, before[starts.searchsorted(offsets)]

    def first_cells(self, texts: Sequence[str], count: int) -> NDArray[Any]:
        """A row for each text, with its first cells and then zeros."""
        cells, bounds = self.cells(texts)
        places = bounds[:-1, None] + np.arange(count)
        padded = np.append(cells, np.zeros(1, self._cell))
        places[places >= bounds[1:, None]] = -1
        rows: NDArray[Any] = padded.take(places)
        return rows

    def _runs(self, data: bytes, starts: Ints, ends: Ints) -> NDArray[np.void]:
        if len(self._pool) > POOL_BYTES:
            self._table[:], self._pool = 0, bytearray()
        keys = _keys(data, starts, ends)
        slots = (keys >> np.uint64(64 - SLOT_BITS)).view(np.int64)
        runs = self._table.take(slots)
        if len(missing := (runs["key"] != keys).nonzero()[0]):
            distinct, first, again = np.unique(keys[missing], True, True)
            new = missing[first]
            spans = zip(starts[new].tolist(), ends[new].tolist(), strict=True)
            learned = self._learn([data[start:end] for start, end in spans])
            learned["key"] = distinct
            runs[missing], self._table[slots[new]] = learned[again], learned
        return runs

    def _learn(self, chunks: list[bytes]) -> NDArray[np.void]:
        found = list(map(words_of_chunk, chunks))
        converted = self._convert(list(chain.from_iterable(found)))
        word_bounds = np.cumsum([len(self._pool), *map(len, converted)]) // self._cell.itemsize
        bounds = word_bounds[np.cumsum([0, *map(len, found)])]
        self._pool += b"".join(converted)
        runs = np.empty(len(chunks), _SLOT)
        runs["first"], runs["count"] = bounds[:-1], bounds[1:] - bounds[:-1]
        return runs


def _keys(data: bytes, starts: Ints, ends: Ints) -> NDArray[np.uint64]:
    """A 64-bit hash of each chunk. Most fit one machine word, and nearly all fit two."""
    windows = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    sizes = ends - starts
    keys: NDArray[np.uint64] = windows[starts] & _MASKS.take(sizes, mode="clip")
    keys *= _MIX[0]
    long = (sizes > 8).nonzero()[0]
    heads, tails = keys[long], windows[starts[long] + 8] & _MASKS.take(sizes[long] - 8, mode="clip")
    keys[long] = (heads ^ heads >> np.uint64(29) ^ tails) * _MIX[1]
    if len(longer := long[sizes[long] > 16]):
        spans = zip(starts[longer].tolist(), ends[longer].tolist(), strict=True)
        keys.view(np.int64)[longer] = [hash(data[start:end]) for start, end in spans]
    return keys
