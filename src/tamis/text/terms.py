"""Text as numbers: a term is the CRC-32 of a stem, so that no process needs a shared vocabulary."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Ints, Terms
from tamis.text.lexicon import Lexicon
from tamis.text.stopwords import STOP_WORDS
from tamis.text.words import ChunkCache, chunks, is_unspaced, stems, word_pattern, words

SAMPLED_CHARACTERS = 4000
TITLE_REPEATS = 3
LEAD_CHARACTERS = 250


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)] or [run]


def _packed_terms(found: list[str]) -> list[bytes]:
    """Each word's terms: none, its stem, or in an unspaced script each pair of characters."""
    return [
        b""
        if word in STOP_WORDS or word.isdigit()
        else crc32(stem.encode()).to_bytes(4, "little")
        if word.isascii() or not is_unspaced(word)
        else b"".join([crc32(pair.encode()).to_bytes(4, "little") for pair in _pairs(word)])
        for word, stem in zip(found, stems(found), strict=True)
    ]


_few = ChunkCache(lambda found: b"".join(_packed_terms(found)))
_many = Lexicon(_packed_terms, "<u4")


def terms(text: str) -> Terms:
    """The terms of a short text in order, without stop words and bare numbers."""
    return np.frombuffer(b"".join(map(_few.__getitem__, chunks(text))), "<u4")


def terms_of_each(texts: Sequence[str]) -> tuple[Terms, Ints]:
    """The terms of many texts, and for each term the index of its text."""
    found, bounds = _many.cells(texts)
    return found.view("<u4"), np.arange(len(texts)).repeat(bounds[1:] - bounds[:-1])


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


def packed_bags(texts: Sequence[str]) -> list[bytes]:
    """The `Bag` of each text, as it is stored and sent."""
    found, owner = terms_of_each(texts)
    distinct, counts = np.unique(owner << 32 | found, return_counts=True)
    bounds = distinct.searchsorted(np.arange(len(texts) + 1) << 32).tolist()
    each, times = distinct.astype("<u4").tobytes(), counts.clip(1, 255).astype("u1").tobytes()
    return [each[4 * start : 4 * end] + times[start:end] for start, end in pairwise(bounds)]


def packed_bag(text: str) -> bytes:
    return packed_bags([text])[0]


def spellings(text: str) -> dict[int, str]:
    """A word of the text for each of its terms, to show terms to people."""
    spelled: dict[int, str] = {}
    for written in dict.fromkeys(word_pattern().findall(text.lower())):
        for word in words(written):
            for shown in _pairs(word) if is_unspaced(word) else [written]:
                for term in terms(shown).tolist():
                    spelled.setdefault(term, shown)
    return spelled


def spelled(wanted: list[int], text: str) -> list[str]:
    """The `spellings` of a few terms. That is slow, so it sees only the chunks that hold them."""
    found = chunks(text)
    packed = list(map(_few.__getitem__, found))
    joined, ends = b"".join(packed), list(accumulate(map(len, packed)))
    places = (joined.find(term.to_bytes(4, "little")) for term in wanted)
    known = spellings(b" ".join(found[bisect(ends, at)] for at in places if at >= 0).decode())
    return [known[term] for term in wanted if term in known]
