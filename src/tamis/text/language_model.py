"""py3langid's model, which tells apart the languages that share an alphabet.

It is naive Bayes over runs of bytes, which an automaton finds. The library steps through a text in
Python, so the same sums are done here with NumPy, for all of a page's passages at once.

Unpacking the model takes half a second and 50 MB. So that is done once, into the cache, and every
process then maps the same files.
"""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from math import sqrt
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import py3langid
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from tamis.cache import cache_folder
from tamis.errors import TamisError
from tamis.files import atomically
from tamis.text.language_codes import CODES, primary_code

SURE = 0.9
RIVALS = 4
LONGEST_RUN = 6
# A weight is stored in a byte, as so many steps under a probability of 1.
STEP = 1 / 16

# These would take pages from the language that people look for them under.
_VARIETIES = ("grc", "pcm")
_FEATURE_BITS = 20
_EDGES = np.array([-1, 2**31 - 1], np.int32)
_BREAK = b"\xff"  # No UTF-8 has this byte, so it takes the automaton back to its start.


class LanguageModel(NamedTuple):
    """`costs` is -log P(feature | language) in `STEP`s, with a row for each feature.

    A byte takes the automaton from a state to `moves[rows[state] + byte]`. `features` has the
    feature that each state has just read, or -1. Serbian and Uzbek have a column for each script.
    """

    costs: NDArray[np.uint8]
    priors: NDArray[np.float32]
    labels: NDArray[np.str_]
    moves: NDArray[np.uint32]
    rows: NDArray[np.intp]
    features: NDArray[np.int32]


def chances(texts: Sequence[str]) -> list[dict[str | None, float]]:
    """The likeliest languages of each text. None stands for what has no code of its own."""
    table, codes = _chances(texts), column_codes()
    found: list[dict[str | None, float]] = []
    for row, best in zip(table, table.argmax(1).tolist(), strict=True):
        if (chance := row.item(best)) >= SURE:
            found.append({codes[best]: chance})
        else:
            found.append({codes[n]: row.item(n) for n in row.argsort()[-RIVALS:].tolist()})
    return found


def chance_beside_best(text: str, code: str) -> tuple[float, float]:
    """The chance of one language, and that of the likeliest."""
    row = _chances([text])[0]
    return row.item(column_codes().index(code)), float(row.max())


def encoded(text: str) -> bytes:
    """A text as the model was fitted to see it."""
    text = unicodedata.normalize("NFC", text.lower() if text.isupper() else text)
    return text.encode(errors="replace")


def features_in(data: bytes) -> NDArray[np.int32]:
    """For each byte, the longest feature that ends there, or -1.

    A state depends only on the last `LONGEST_RUN` bytes, so all of them are found side by side.
    """
    found = model()
    padded = np.frombuffer(_BREAK * (LONGEST_RUN - 1) + data, np.uint8).astype(np.intp)
    states = found.moves.take(padded[: len(data)] + found.rows[0])
    for step in range(1, LONGEST_RUN):
        states = found.moves.take(found.rows.take(states) + padded[step : step + len(data)])
    features: NDArray[np.int32] = found.features.take(states)
    return features


def counted(keys: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The distinct keys in order, and their counts. `np.unique` costs more than all the rest."""
    keys = np.concatenate([keys, _EDGES])
    keys.sort()
    lasts = (keys[1:] != keys[:-1]).nonzero()[0]
    return keys.take(lasts[1:]), lasts[1:] - lasts[:-1]


def _chances(texts: Sequence[str]) -> NDArray[np.float32]:
    """softmax((prior + sum of log(1 + count) * log P(feature | language)) / sqrt(bytes))"""
    found, parts = model(), list(map(encoded, texts))
    # A key has the number of a text above that of a feature.
    firsts = np.arange(0, len(parts) + 1 << _FEATURE_BITS, 1 << _FEATURE_BITS, dtype=np.int32)
    features = features_in(_BREAK.join([*parts, b""]))
    keys = firsts[:-1].repeat([len(part) + 1 for part in parts]) | features
    keys, counts = counted(keys[keys >= 0])
    costs = found.costs.take(keys & (1 << _FEATURE_BITS) - 1, 0).astype(np.float32)
    weights = np.log1p(counts.astype(np.float32))
    scores: NDArray[np.float32] = np.zeros((len(parts), len(found.priors)), np.float32)
    for number, (start, end) in enumerate(pairwise(keys.searchsorted(firsts).tolist())):
        if start < end:
            row = found.priors - STEP * weights[start:end].dot(costs[start:end])
            row -= row[row.argmax()]
            scores[number] = row / sqrt(len(parts[number]))
    np.exp(scores, out=scores)
    scores /= np.add.reduce(scores, 1)[:, None]
    for first, second in _same_labels():
        scores[:, first] += scores[:, second]
        scores[:, second] = 0
    return scores


@cache
def column_codes() -> list[str | None]:
    """The model's Kurdish is Kurmanji.

    Some of its small languages are left unnamed, since it gives their names to many that it lacks.
    """
    codes = ("kmr" if label == "ku" else primary_code(label) for label in model().labels.tolist())
    return [code if code in CODES else None for code in codes]


@cache
def _same_labels() -> list[tuple[int, int]]:
    labels = model().labels.tolist()
    return [(labels.index(label), n) for n, label in enumerate(labels) if labels.index(label) < n]


@cache
def model() -> LanguageModel:
    folder = cache_folder() / f"language-model-{py3langid.__version__}"
    paths = [folder / f"{name}.npy" for name in LanguageModel._fields]
    try:
        arrays = [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
    except OSError, ValueError, EOFError:
        arrays = _unpacked()
        if cache_folder().is_absolute():  # A user may have no home.
            _save(paths, arrays)
    return LanguageModel(*arrays)


def _unpacked() -> list[NDArray[Any]]:
    found = LanguageIdentifier.from_model_file(MODEL_FILE)
    found.set_languages([label for label in found.labels if label not in _VARIETIES])
    return [
        np.ascontiguousarray(np.rint(found.nb_ptc / -STEP).clip(0, 255), np.uint8),
        np.asarray(found.nb_pc, np.float32),
        np.array(found.nb_classes),
        np.asarray(found.tk_nextmove, np.uint32),
        np.array(found.tk_row, np.intp) << 8,
        np.array(found.tk_output, np.int32),
    ]


def _save(paths: list[Path], arrays: list[NDArray[Any]]) -> None:
    with suppress(OSError, TamisError):  # With no cache, each process unpacks its own.
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        for path, array in zip(paths, arrays, strict=True):
            with atomically(path) as scratch:
                np.save(scratch, array, allow_pickle=False)
