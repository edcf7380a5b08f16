"""The learned topic model: a snapshot of plain arrays, and how it judges pages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamis.arrays import Floats, Ints, load_arrays, positions, save_arrays, sigmoid, unit
from tamis.text.terms import Bag
from tamis.topics.embeddings import DIMENSIONS
from tamis.topics.latent import Latent
from tamis.topics.prior import COSINE, Evidence, Prior

EMBEDDING_WEIGHT = 1.2
NONE = -1


@dataclass(frozen=True)
class TopicModel:
    """Log odds = [latent vector, embedding, 1] @ `weights` + `trust` * the prior's."""

    latent: Latent
    weights: Floats
    trust: float
    exhaustive: bool = False

    @classmethod
    def untrained(cls, topics: int) -> TopicModel:
        return cls(Latent.empty(), np.zeros((DIMENSIONS + 1, topics), np.float32), 1.0)

    @property
    def reads_terms(self) -> bool:
        """Whether `chances` needs the pages' bags."""
        return len(self.latent.terms) > 0

    def chances(self, evidence: Evidence, bags: Sequence[Bag]) -> Floats:
        """For each page, the chance of each topic."""
        return self.chances_of(self.odds(evidence, bags))

    def odds(self, evidence: Evidence, bags: Sequence[Bag]) -> Floats:
        learned: Floats = features(self.latent, evidence, bags) @ self.weights
        return learned + self.trust * evidence.odds

    def chances_of(self, odds: Floats) -> Floats:
        if not self.exhaustive:
            return sigmoid(odds)
        shares = np.exp(odds - odds.max(1, keepdims=True))
        chances: Floats = shares / shares.sum(1, keepdims=True)
        return chances

    def choose(self, chances: Floats) -> Ints:
        """Each page's topic, or `NONE`."""
        return np.where(self.exhaustive | (chances.max(1) > 0.5), chances.argmax(1), NONE)

    def pulls(self, prior: Prior) -> tuple[Floats, Floats]:
        """How far each of the word model's terms, and each latent term, pulls toward each topic."""
        by_latent, by_embedding = np.split(self.weights[:-1], [-DIMENSIONS])
        direction = EMBEDDING_WEIGHT * by_embedding + self.trust * COSINE * prior.centres.T
        latent = np.vstack([self.latent.axes @ by_latent, np.zeros(len(prior.names))])
        return prior.embeddings.vectors @ direction, 10 * latent

    def to_bytes(self) -> bytes:
        settings = np.array([self.trust, self.exhaustive])
        return save_arrays(vars(self.latent) | {"weights": self.weights, "settings": settings})

    @classmethod
    def from_bytes(cls, data: bytes) -> TopicModel:
        saved = load_arrays(data)
        trust, exhaustive = saved["settings"]
        latent = Latent(saved["terms"], saved["axes"])
        return cls(latent, saved["weights"], float(trust), bool(exhaustive))


def features(latent: Latent, evidence: Evidence, bags: Sequence[Bag]) -> Floats:
    vectors = evidence.vectors
    if len(latent.terms):
        vectors = unit(np.hstack([latent.project(bags), EMBEDDING_WEIGHT * vectors]))
    return np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])


class Reasons:
    """Finds the terms of a page that pull it most toward a topic."""

    def __init__(self, model: TopicModel, prior: Prior) -> None:
        self._prior, self._latent_terms = prior, model.latent.terms
        self._by_embedding, self._by_latent = model.pulls(prior)

    def deciding(self, bag: Bag, topic: int, count: int = 5, lang: str | None = None) -> list[int]:
        pull = self._by_embedding[positions(self._prior.embeddings.terms, bag.terms), topic]
        pull = pull * (lang in (None, "en"))  # In another language the same letters mean otherwise.
        pull = pull + self._by_latent[positions(self._latent_terms, bag.terms), topic]
        pull = (pull + 5 * self._prior.keyword_hits(bag.terms, lang)[:, topic]) * (
            1 + np.log(bag.counts)
        )
        best = np.argsort(-pull, kind="stable")[:count]
        return [int(term) for term in bag.terms[best[pull[best] > 0]]]
