"""Text as numbers: a term is the CRC-32 of a stem, so that no process needs a shared vocabulary."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Ints, Terms
from tamis.text.lexicon import Lexicon
from tamis.text.stopwords import stop_words
from tamis.text.words import (
    ChunkCache,
    chunks,
    is_unspaced,
    stemming_language,
    stems,
    word_pattern,
    words,
)

SAMPLED_CHARACTERS = 4000
TITLE_REPEATS = 3
LEAD_CHARACTERS = 250
CACHED_LANGUAGES = 16

_CAPITALS = re.compile(r"[A-Z][A-Z]{1,3}\b")
_SHOUT = re.compile(r"[A-Z]{2} | [A-Z]{2}")


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)] or [run]


def _packed_terms(lang: str, found: list[str]) -> list[bytes]:
    """Each word's terms: none, its stem, or in an unspaced script each pair of characters."""
    stops = stop_words(lang)
    return [
        b""
        if word in stops or word.isdigit()
        else crc32(stem.encode()).to_bytes(4, "little")
        if word.isascii() or not is_unspaced(word)
        else b"".join([crc32(pair.encode()).to_bytes(4, "little") for pair in _pairs(word)])
        for word, stem in zip(found, stems(found, stemming_language(lang)), strict=True)
    ]


@lru_cache(CACHED_LANGUAGES)
def _few(lang: str) -> ChunkCache[bytes]:
    return ChunkCache(lambda found: b"".join(_packed_terms(lang, found)))


@lru_cache(CACHED_LANGUAGES)
def _many(lang: str) -> Lexicon:
    return Lexicon(partial(_packed_terms, lang), "<u4")


def mark_acronyms(text: str, lang: str | None) -> str:
    """Turn "WHO" and "IT" into words of their own, unless the words beside them shout too."""
    stops = stop_words(lang)

    def marked(match: re.Match[str]) -> str:
        if match[0].lower() not in stops:
            return match[0]
        before, after = (
            text[max(0, match.start() - 3) : match.start()],
            text[match.end() : match.end() + 3],
        )
        is_alone = not (before[-1:].isalnum() or _SHOUT.search(before) or _SHOUT.search(after))
        return match[0] + "#" * is_alone

    return _CAPITALS.sub(marked, text)


def terms(text: str, lang: str | None = None) -> Terms:
    """The terms of a short text in order, without its language's stop words and bare numbers."""
    found = chunks(mark_acronyms(text, lang))
    return np.frombuffer(b"".join(map(_few(lang or "en").__getitem__, found)), "<u4")


def terms_of_each(texts: Sequence[str], lang: str | None = None) -> tuple[Terms, Ints]:
    """The terms of many texts, and for each term the index of its text. It knows no acronyms."""
    found, bounds = _many(lang or "en").cells(texts)
    return found.view("<u4"), np.arange(len(texts)).repeat(bounds[1:] - bounds[:-1])


def first_terms(texts: Sequence[str], lang: str, count: int) -> Terms:
    """A row for each text, with its first terms and then zeros."""
    return _many(lang).first_cells(texts, count)


def by_language(langs: Sequence[str | None]) -> dict[str, list[int]]:
    """The places of each language's texts. A text in no known language is taken for English."""
    places: dict[str, list[int]] = {}
    for place, lang in enumerate(langs):
        places.setdefault(lang or "en", []).append(place)
    return places


class Bag(NamedTuple):
    """A page as the models see it: its distinct terms in rising order, and their counts."""

    terms: Terms
    counts: Floats

    @classmethod
    def unpack(cls, packed: bytes) -> Bag:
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


def packed_bags(texts: Sequence[str], langs: Sequence[str | None] = ()) -> list[bytes]:
    """The `Bag` of each text, as it is stored and sent."""
    bags: dict[int, bytes] = {}
    for lang, places in by_language(langs or [None] * len(texts)).items():
        marked = [mark_acronyms(texts[place], lang) for place in places]
        bags |= zip(places, _packed_bags(marked, lang), strict=True)
    return [bags[place] for place in range(len(texts))]


def _packed_bags(texts: Sequence[str], lang: str) -> list[bytes]:
    found, owner = terms_of_each(texts, lang)
    distinct, counts = np.unique(owner << 32 | found, return_counts=True)
    bounds = distinct.searchsorted(np.arange(len(texts) + 1) << 32).tolist()
    each, times = distinct.astype("<u4").tobytes(), counts.clip(1, 255).astype("u1").tobytes()
    return [each[4 * start : 4 * end] + times[start:end] for start, end in pairwise(bounds)]


def packed_bag(text: str, lang: str | None = None) -> bytes:
    return packed_bags([text], [lang])[0]


def spellings(text: str, lang: str | None = None) -> dict[int, str]:
    """A word of the text for each of its terms, to show terms to people."""
    spelled: dict[int, str] = {}
    for written in dict.fromkeys(word_pattern().findall(mark_acronyms(text, lang).lower())):
        for word in words(written):
            for shown in _pairs(word) if is_unspaced(word) else [written]:
                for term in terms(shown, lang).tolist():
                    spelled.setdefault(
                        term, shown.upper()[:-1] if _is_acronym(shown, lang) else shown
                    )
    return spelled


def _is_acronym(word: str, lang: str | None) -> bool:
    return word.endswith("#") and len(word) > 2 and word[:-1] in stop_words(lang)


def spelled(wanted: list[int], text: str, lang: str | None = None) -> list[str]:
    """The `spellings` of a few terms. That is slow, so it sees only the chunks that hold them."""
    found = chunks(mark_acronyms(text, lang))
    packed = list(map(_few(lang or "en").__getitem__, found))
    joined, ends = b"".join(packed), list(accumulate(map(len, packed)))
    places = (joined.find(term.to_bytes(4, "little")) for term in wanted)
    known = spellings(b" ".join(found[bisect(ends, at)] for at in places if at >= 0).decode(), lang)
    return [known[term] for term in wanted if term in known]
