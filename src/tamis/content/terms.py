"""Text as numbers: a term is the CRC-32 of a stem, so that no process needs a shared vocabulary."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Ints, Terms
from tamis.content.stopwords import STOP_WORDS
from tamis.content.words import ChunkCache, chunks, is_unspaced, stem, word_pattern, words

SAMPLED_CHARACTERS = 4000
TITLE_REPEATS = 3
LEAD_CHARACTERS = 250
_BREAK = "\ufdd0"  # A non-character, which parts the texts that are analysed in one pass.


def _stems(word: str) -> list[str]:
    if is_unspaced(word):
        return [first + second for first, second in pairwise(word)] or [word]
    return [] if word in STOP_WORDS or word.isdigit() else [stem(word)]


def _pack(found: list[str]) -> bytes:
    return b"".join([crc32(s.encode()).to_bytes(4, "little") for w in found for s in _stems(w)])


class _TermCache(ChunkCache[bytes]):
    def __missing__(self, chunk: bytes) -> bytes:
        if chunk == _BREAK.encode():
            return self.setdefault(chunk, bytes(4))
        return super().__missing__(chunk)


_packed = _TermCache(_pack).__getitem__


def terms(text: str) -> Terms:
    """The terms of a text in order, without stop words and bare numbers."""
    return np.frombuffer(b"".join(map(_packed, chunks(text))), "<u4")


def terms_of_each(texts: Sequence[str]) -> tuple[Terms, Ints]:
    """The terms of many short texts, and for each term the index of its text."""
    found = terms(f" {_BREAK} ".join(texts))
    owner = np.minimum(np.cumsum(found == 0), max(len(texts) - 1, 0))
    real = found != 0
    return found[real], owner[real]


class Bag(NamedTuple):
    """A page as the models see it: its distinct terms in rising order, and their counts."""

    terms: Terms
    counts: Floats

    @classmethod
    def unpack(cls, packed: bytes) -> "Bag":
        size = len(packed) // 5
        counts = np.frombuffer(packed, np.uint8, size, 4 * size)
        return cls(np.frombuffer(packed, "<u4", size), counts.astype(np.float32))


def sample(title: str, text: str) -> str:
    """What stands for a page: its title, its opening and, if it is long, three later passages."""
    lead_repeats = 2 * (len(text) > SAMPLED_CHARACTERS)
    if lead_repeats:
        opening, passage = SAMPLED_CHARACTERS * 5 // 8, SAMPLED_CHARACTERS // 8
        step = (len(text) - opening) // 3
        starts = range(opening + step - passage, len(text) - passage + 1, step)
        text = " ".join([text[:opening], *(text[at : at + passage] for at in starts)])
    return f"{title} " * TITLE_REPEATS + f"{text[:LEAD_CHARACTERS]} " * lead_repeats + text


def packed_bag(text: str) -> bytes:
    """The `Bag` of a text, as it is stored and sent."""
    distinct, counts = np.unique(terms(text), return_counts=True)
    return distinct.tobytes() + np.minimum(counts, 255).astype(np.uint8).tobytes()


def spellings(text: str) -> dict[int, str]:
    """A word of the text for each of its terms, to show terms to people."""
    spelled: dict[int, str] = {}
    for written in dict.fromkeys(word_pattern().findall(text.lower())):
        for word in words(written):
            for part in _stems(word):
                spelled.setdefault(crc32(part.encode()), part if is_unspaced(word) else written)
    return spelled
