"""Vectors for a model's own tokens, each encoded when a text first uses it and then cached.

A multilingual vocabulary takes minutes to encode, and one language uses a twentieth of it.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints, sums, unit
from tamis.cache import cache_folder, writable_cache
from tamis.errors import TamisError
from tamis.topics.word_model.encoder import Encoder
from tamis.topics.word_model.progress import watcher

COMMON_TOKENS = 600
CENTRE_WEIGHT = 5
WEIGHTLESS_TOKENS, HEAVIEST = 60, 7
TOKENS_A_STEP = 1024
SAMPLED_TOKENS = 1200
TYPICAL_LENGTH = 0.5


def scale_of(encoder: Encoder, centre: Floats, axes: Floats) -> float:
    """The factor that gives any model's tokens the length that their weights are made for."""
    sample = np.arange(0, encoder.size, encoder.size // 32 + 1)
    lengths = np.linalg.norm((encoder.of_tokens(sample) - centre) @ axes, axis=1)
    return TYPICAL_LENGTH / max(float(np.median(lengths)), 1e-9)


class Reading(NamedTuple):
    """A text's unit vector. For each of its tokens, a unit vector and how much the token tells."""

    vector: Floats
    tokens: Floats
    weights: Floats


class Tokens:
    """The encoder's vectors, less `centre` and times `axes`, are in the word model's space."""

    def __init__(self, encoder: Encoder, centre: Floats, axes: Floats, file: str) -> None:
        self._encoder, self._centre, self._axes, self._file = encoder, centre, axes, file
        self._vectors = np.zeros((encoder.size, axes.shape[1]), np.float16)
        self._is_known = np.zeros(encoder.size, bool)
        # By Zipf's law, a token's place in the vocabulary tells how rare it is.
        rarity = np.log(np.arange(1, encoder.size + 1, dtype=np.float32) / WEIGHTLESS_TOKENS)
        self._rarity = rarity.clip(0, HEAVIEST)
        self._is_special = np.isin(np.arange(encoder.size), encoder.special)
        self._record = np.dtype([("id", "<u4"), ("vector", "<f2", axes.shape[1])])
        with suppress(OSError):
            self._load()

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors from the whole model, which is slow."""
        return unit((self._encoder.encode(texts) - self._centre) @ self._axes)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Each text's own common tokens stand for its language, and their mean is taken away.

        A token that is then near zero is a function word or a piece of a word, and weighs little.
        """
        readings = []
        for found in self._ids(texts):
            ids, counts = np.unique(found, return_counts=True)
            vectors, common = self._vectors[ids].astype(np.float32), ids.searchsorted(COMMON_TOKENS)
            vectors -= vectors[:common].sum(0) / (common + CENTRE_WEIGHT)
            squares = np.einsum("td,td->t", vectors, vectors)
            weights = squares * self._rarity[ids] * (1 + np.log(counts, dtype=np.float32))
            vector = unit(weights @ vectors)
            vectors /= np.sqrt(np.maximum(squares, 1e-9))[:, None]
            readings.append(Reading(vector, vectors, weights))
        return readings

    def skim(self, texts: Sequence[str]) -> Floats:
        """A quick unit vector for each of many short texts, such as anchors."""
        found = self._ids(texts)
        ids, owner = np.concatenate(found), np.arange(len(found)).repeat(list(map(len, found)))
        vectors = self._vectors[ids].astype(np.float32)
        vectors *= (np.einsum("td,td->t", vectors, vectors) * self._rarity[ids])[:, None]
        return unit(sums(vectors, owner, len(texts)))

    def contrast(self, vectors: Floats, others: Floats) -> Floats:
        """Cosines with every axis weighed alike, which tells apart the words of a single field."""
        cosines: Floats = unit(vectors @ self._whitening) @ unit(others @ self._whitening).T
        return cosines

    @cached_property
    def _whitening(self) -> Floats:
        ids = np.arange(0, self._encoder.size, self._encoder.size // SAMPLED_TOKENS + 1)
        self._learn(ids)
        sample = unit(self._vectors[ids].astype(np.float32))
        spreads, axes = np.linalg.eigh(sample.T @ sample)
        whitening: Floats = axes / np.sqrt(spreads + 0.01 * spreads.mean())
        return whitening

    def _ids(self, texts: Sequence[str]) -> list[Ints]:
        """The tokens of each text, all of which then have their vectors."""
        found = [ids[~self._is_special[ids]] for ids in map(self._encoder.ids, texts)]
        self._learn(np.concatenate(found))
        return found

    def _learn(self, wanted: Ints) -> None:
        new = np.unique(wanted[~self._is_known[wanted]])
        for start in range(0, len(new), TOKENS_A_STEP):
            if len(new) > TOKENS_A_STEP // 2:
                watcher()(f"learning {len(new):,} new words, once", start, len(new))
            ids = new[start : start + TOKENS_A_STEP]
            vectors = (self._encoder.of_tokens(ids) - self._centre) @ self._axes
            self._vectors[ids], self._is_known[ids] = vectors, True
            self._save(ids)

    def _load(self) -> None:
        path = cache_folder() / self._file
        try:
            saved = np.frombuffer(path.read_bytes(), self._record)
            self._vectors[saved["id"]], self._is_known[saved["id"]] = saved["vector"], True
        except ValueError, IndexError:  # A write was cut short.
            path.unlink()

    def _save(self, ids: Ints) -> None:
        """Each write adds whole records, so several runs can share the file."""
        records = np.zeros(len(ids), self._record)
        records["id"], records["vector"] = ids, self._vectors[ids]
        with (
            suppress(OSError, TamisError),  # Without the cache, the next run is only slower.
            (writable_cache() / self._file).open("ab", buffering=0) as file,
        ):
            file.write(records.tobytes())
