"""Relevance by Malarvizhi and Pujeri, "Distributed approach to web page categorization".

    R(page, topic) = sum of w(k) over the keywords k that occur at least `frequent` times
                   + half the sum of w(k) over those that occur, but less often

Pages and keywords both lose their stop words and are stemmed, in the page's language.
"""

from collections.abc import Sequence
from functools import cache
from zlib import crc32

from tamis.text.stopwords import stop_words
from tamis.text.terms import mark_acronyms
from tamis.text.words import ChunkCache, chunks, stemming_language, tokens
from tamis.topics.model import NONE
from tamis.topics.topic import Topic


@cache
def _stems(lang: str) -> ChunkCache[bytes]:
    stops = stop_words(lang)

    def pack(found: list[str]) -> bytes:
        stems = tokens([word for word in found if word not in stops], stemming_language(lang))
        return b"".join([crc32(stem.encode()).to_bytes(4) for stem in stems])

    return ChunkCache(pack)


def _sequence(text: str, lang: str) -> bytes:
    """Four bytes for each stem, so that counting a phrase is counting a substring."""
    return b"".join(map(_stems(lang).__getitem__, chunks(mark_acronyms(text, lang))))


def best_topic(scores: list[float]) -> int:
    """The first topic wins a tie, and a page that scores 0 for all has `NONE`."""
    return scores.index(best) if (best := max(scores)) else NONE


class Keywords:
    """A topic with no keywords has its name as the only one. An excluded word weighs against it."""

    def __init__(self, topics: Sequence[Topic], frequent: int) -> None:
        self._topics = [
            (topic.wanted or {topic.name: 1.0})
            | {word: -weight for word, weight in topic.excluded.items()}
            for topic in topics
        ]
        self._frequent = frequent
        self._patterns: dict[str, list[dict[bytes, tuple[str, float]]]] = {}

    def count(self, text: str, lang: str | None) -> list[dict[str, tuple[int, float]]]:
        """The map: for each topic, each keyword that occurs, with its count and its weight."""
        lang = lang or "en"
        if lang not in self._patterns:
            self._patterns[lang] = [
                {_sequence(word, lang): (word, weight) for word, weight in topic.items()}
                for topic in self._topics
            ]
        sequence = _sequence(text, lang)
        return [
            {
                word: (count, weight)
                for pattern, (word, weight) in patterns.items()
                if pattern and (count := sequence.count(pattern))
            }
            for patterns in self._patterns[lang]
        ]

    def relevance(self, counts: dict[str, tuple[int, float]]) -> float:
        """The reduce, for one topic."""
        return max(0.0, sum(w if n >= self._frequent else w / 2 for n, w in counts.values()))
