"""What a topic's description alone says of a page, before anything has been learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from tamis.arrays import Floats, Mask, Terms, positions, sums, unit
from tamis.text.terms import Bag, packed_bag, terms, terms_of_each
from tamis.topics.embeddings import DIMENSIONS, Embeddings
from tamis.topics.ready_made import ready_made
from tamis.topics.topic import Topic

NAME_WEIGHT = 2.0
CLOSE_WORD = 0.3
READABLE_SHARE = 0.55
BUCKETS = 2**14

# Logistic weights, fitted on 16 subjects of the 2007 Wikipedia Selection for Schools.
COSINE, RIVAL, RESIDUAL_RIVAL, DENSITY, CLOSENESS = 6.53, -5.71, -4.18, 0.23, 34.07
BREADTH, BREVITY, BIAS = -0.196, 1.0, -0.8
PLAIN_DENSITY, PLAIN_BREVITY, PLAIN_BIAS = 5.97, 1.37, -2.6


@dataclass(frozen=True)
class Evidence:
    """For each page, its unit vector (zero if the word model cannot read it) and its log odds."""

    vectors: Floats
    odds: Floats

    @classmethod
    def unpack(cls, packed: Sequence[bytes]) -> "Evidence":
        rows = np.frombuffer(b"".join(packed), "<f4").reshape(len(packed), -1)
        return cls(rows[:, :DIMENSIONS], rows[:, DIMENSIONS:])


class Prior:
    """The log odds that a page is on each topic, as a weighted sum of:

    - the cosine of the page's vector with the topic's;
    - its best cosine with a rival, one of the broad ready-made subjects, as it is and with the
      part that the topic explains taken out, so that "none of these" has something to stand for;
    - the density of the keywords, and of words that are close to the topic in meaning.

    Where the word model cannot read the page or the topic, the keywords' density is all there is.
    """

    def __init__(self, topics: Sequence[Topic], embeddings: Embeddings) -> None:
        self.names = [topic.name for topic in topics]
        self.embeddings, self.word_model = embeddings, embeddings.name
        self.centres = np.array([self._centre(topic) for topic in topics], np.float32)
        self.rivals = np.array([self._centre(rival, False) for rival in ready_made("general")])
        self.keywords, self.keyword_weights = _keyword_table(topics)
        self._may_be_keyword = np.isin(np.arange(BUCKETS), self.keywords % BUCKETS)
        self._known: Mask = self.centres.any(1)  # type: ignore[assignment]
        self._overlap = self.centres @ self.rivals.T
        self.lengths = np.linalg.norm(embeddings.vectors, axis=1)
        self.cosines = embeddings.vectors @ self.centres.T / np.maximum(self.lengths, 1e-9)[:, None]
        self._closeness = np.maximum(self.cosines - CLOSE_WORD, 0)
        brevity = np.maximum((self.keyword_weights > 0).sum(0), 1) ** -0.5
        self._density_scale = 100 * brevity
        self._bias = BIAS + BREVITY * brevity + BREADTH * np.sqrt(self._closeness.sum(0))
        self._plain_bias = PLAIN_BIAS + PLAIN_BREVITY * brevity

    def evidence(self, bags: Sequence[Bag]) -> list[bytes]:
        """Each page's packed `Evidence`. No page's depends on the others in the batch."""
        if not bags:
            return []
        found, counts = (np.concatenate(column) for column in zip(*bags, strict=True))
        lengths = [len(bag.terms) for bag in bags]
        owner, rows = np.arange(len(bags)).repeat(lengths), positions(self.embeddings.terms, found)
        logs, roots = 1 + np.log(counts), np.sqrt(counts)
        known = counts * (rows < len(self.embeddings.terms))
        size, read, spread = (np.bincount(owner, w, len(bags)) for w in (counts, known, roots))
        vectors = np.zeros((len(bags), DIMENSIONS), np.float32)
        closeness, bounds = np.zeros((len(bags), len(self.names))), [0, *accumulate(lengths)]
        for number in np.flatnonzero(read > READABLE_SHARE * size).tolist():
            own = slice(bounds[number], bounds[number + 1])
            vectors[number] = logs[own] @ self.embeddings.vectors.take(rows[own], 0)
            closeness[number] = roots[own] @ self._closeness.take(rows[own], 0)
        closeness /= spread[:, None] + 20
        hits = np.flatnonzero(self._may_be_keyword[found % BUCKETS])
        density = sums(self.keyword_hits(found[hits]) * counts[hits, None], owner[hits], len(bags))
        density = density / (size[:, None] + 50)
        directions = unit(vectors)
        odds = self._odds(directions, closeness, np.log1p(density * self._density_scale))
        return [row.tobytes() for row in np.hstack([directions, odds]).astype("<f4")]

    def of_passages(self, texts: Sequence[str]) -> Floats:
        """Roughly the cosine of each short text with each topic, without making its vector."""
        if not texts:
            return np.zeros((0, len(self.names)), np.float32)
        found, owner = terms_of_each(texts)
        rows = positions(self.embeddings.terms, found)
        lengths = self.lengths[rows]
        pulls = self.cosines.take(rows, 0) * lengths[:, None]
        if not self._known.all():
            pulls = np.where(self._known, pulls, 2 * self.keyword_hits(found))
        norms = np.sqrt(np.bincount(owner, lengths * lengths, len(texts)) + 16)
        cosines: Floats = (sums(pulls, owner, len(texts)) / norms[:, None]).astype(np.float32)
        return cosines

    def keyword_hits(self, found: Terms) -> Floats:
        return self.keyword_weights[positions(self.keywords, found)]

    def _odds(self, vectors: Floats, closeness: Floats, density: Floats) -> Floats:
        # einsum, since BLAS rounds differently as a batch's size changes.
        cosine = np.einsum("pd,td->pt", vectors, self.centres)
        rival = np.einsum("pd,rd->pr", vectors, self.rivals)[:, None]
        odds = COSINE * cosine + RIVAL * rival.max(2) + CLOSENESS * np.sqrt(closeness)
        odds += RESIDUAL_RIVAL * (rival - cosine[:, :, None] * self._overlap).max(2)
        plain = PLAIN_DENSITY * density + self._plain_bias
        is_read = vectors.any(1, keepdims=True) & self._known
        chosen: Floats = np.where(is_read, odds + DENSITY * density + self._bias, plain)
        return chosen

    def _centre(self, topic: Topic, ask_encoder: bool = True) -> Floats:
        total = np.zeros(DIMENSIONS, np.float32)
        for phrase, weight in _phrases(topic).items():
            rows = positions(self.embeddings.terms, terms(phrase))
            known = unit(self.embeddings.vectors[rows])
            if len(rows) and known.any(1).all():
                total += weight * known.sum(0)
            elif ask_encoder and self.embeddings.reads(phrase):
                total += weight * self.embeddings.encode([phrase])[0]
                if not self.embeddings.has_encoder:  # The topic's vector is not what it should be.
                    self.word_model = f"{self.embeddings.name} without its encoder"
        for text in filter(None, topic.examples.values()) if total.any() else ():
            found, counts = Bag.unpack(packed_bag(text))
            vector = (1 + np.log(counts)) @ self.embeddings.vectors[
                positions(self.embeddings.terms, found)
            ]
            total += NAME_WEIGHT * unit(vector) / len(topic.examples)
        return unit(total)


def _phrases(topic: Topic) -> dict[str, float]:
    mean = sum(topic.keywords.values()) / len(topic.keywords) if topic.keywords else 1
    return {word: weight / mean for word, weight in topic.keywords.items()} | {
        topic.name: NAME_WEIGHT
    }


def _keyword_table(topics: Sequence[Topic]) -> tuple[Terms, Floats]:
    """The sorted terms of all the topics, and each one's weight for each, then a row of zeros."""
    found = [
        (term, column, min(weight, 3) / len(parts) if phrase != topic.name else 1 / len(parts))
        for column, topic in enumerate(topics)
        for phrase, weight in _phrases(topic).items()
        for parts in [terms(phrase)]
        for term in parts
    ]
    keywords = np.array(sorted({term for term, _, _ in found}), np.uint32)
    weights = np.zeros((len(keywords) + 1, len(topics)), np.float32)
    for term, column, weight in found:
        row = keywords.searchsorted(term)
        weights[row, column] = max(weights[row, column], weight)
    return keywords, weights
