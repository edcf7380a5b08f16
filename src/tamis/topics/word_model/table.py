"""Distilling a sentence model into a table with a vector for each term."""

from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from tamis.arrays import Floats, Terms, unit
from tamis.errors import UsageError
from tamis.text.terms import terms_of_each
from tamis.topics.word_model.progress import watcher

if TYPE_CHECKING:
    from tamis.topics.word_model.encoder import Encoder

DIMENSIONS = 128
# A larger vocabulary gets no table, and its commonest words alone set the axes of its space.
LARGEST_VOCABULARY, SAMPLED_WORDS = 60_000, 3000
WORDS_A_STEP = 2000


def distil(encoder: Encoder) -> tuple[Terms, Floats, Floats, Floats]:
    """The sorted terms and their vectors, and the centre and the axes of their space.

    Each word is encoded alone, the main axes are kept half whitened, and the words of a stem are
    averaged. A vocabulary is in rough order of frequency, so Zipf's law gives each term's weight.
    """
    is_large = encoder.size > LARGEST_VOCABULARY
    usable = (word for word in encoder.words() if len(word) > 1 or word > "\u2e7f")
    words = list(dict.fromkeys(islice(usable, SAMPLED_WORDS if is_large else None)))
    found, rank = terms_of_each(words)
    if not len(found):
        raise UsageError("The model's vocabulary has no words.")
    raw = _encoded(encoder, words)
    centre = raw.mean(0)
    spreads, axes = np.linalg.eigh((raw - centre).T @ (raw - centre))
    axes = (axes / np.maximum(spreads, 1e-6) ** 0.25)[:, ::-1][:, :DIMENSIONS]
    axes = np.pad(axes, ((0, 0), (0, DIMENSIONS - axes.shape[1])))
    if is_large:
        return found[:0], np.zeros((1, DIMENSIONS), np.float32), centre, axes
    terms, row = np.unique(found, return_inverse=True)
    frequency = 1 / (rank + 50)
    vectors = np.zeros((len(terms) + 1, DIMENSIONS), np.float32)
    np.add.at(vectors, row, unit((raw - centre) @ axes)[rank] * frequency[:, None])
    total = np.bincount(row, frequency)
    weights = np.append(1 + np.log(total.max() / total), 0)
    return terms, (unit(vectors) * weights[:, None]).astype(np.float32), centre, axes


def _encoded(encoder: Encoder, words: list[str]) -> Floats:
    parts = [words[start : start + WORDS_A_STEP] for start in range(0, len(words), WORDS_A_STEP)]
    done = []
    for part in parts:
        done.append(encoder.encode(part))
        watcher()("preparing the word model", len(done), len(parts))
    return np.vstack(done)
