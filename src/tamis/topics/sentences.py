"""A topic that is a sentence asks for all of its ideas, where keywords ask for any."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Floats, sums, unit
from tamis.content.document import Document
from tamis.text.language import language_of
from tamis.text.terms import terms
from tamis.text.words import word_pattern
from tamis.topics.description import SENTENCE_WORDS, is_foreign
from tamis.topics.embeddings import Embeddings
from tamis.topics.topic import Topic

# The cosines at which a page's closest word begins to say an idea, and says it in full.
UNRELATED, SAID = 0.3, 0.65
LEAST_SHARE = 0.1


class Sentences:
    """A page that says the share s of a sentence's ideas has its odds multiplied by s squared."""

    def __init__(self, topics: Sequence[Topic], embeddings: Embeddings) -> None:
        ideas = list(map(_ideas, topics))
        foreign = [
            is_foreign(topic.name, embeddings)
            for topic, each in zip(topics, ideas, strict=True)
            for _ in each
        ]
        self._vectors = embeddings.encode([word for each in ideas for word in each], foreign)
        owner = np.arange(len(topics)).repeat(list(map(len, ideas)))
        is_read = self._vectors.any(1)
        self._vectors, self._owner = self._vectors[is_read], owner[is_read]
        self._counts = np.bincount(self._owner, minlength=len(topics))

    def __bool__(self) -> bool:
        return len(self._owner) > 0

    def penalty(self, words: Floats) -> Floats:
        """What each topic's log odds lose, given the vectors of a page's words."""
        closest = (unit(words) @ self._vectors.T).max(0, initial=0)
        said = ((closest - UNRELATED) / (SAID - UNRELATED)).clip(0, 1)
        totals = sums(said[:, None], self._owner, len(self._counts))[:, 0]
        shares = np.where(self._counts > 0, totals / np.maximum(self._counts, 1), 1)
        lost: Floats = -2 * np.log(np.maximum(shares, LEAST_SHARE))
        return lost


def _ideas(topic: Topic) -> list[str]:
    if topic.wanted or len(topic.name.split()) < SENTENCE_WORDS:
        return []
    lang = language_of(Document(text=topic.name))
    return [w for w in word_pattern().findall(topic.name) if len(w) > 2 and len(terms(w, lang))]
