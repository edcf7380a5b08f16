"""Judging a site by its home page: by the topic model, or by Bhoi and Patil's two classifiers.

Neither of theirs has labelled sites to learn from, so both learn from the topic model's surer
verdicts on the home pages seen so far, and defer to it until there are enough.
"""

import numpy as np

from tamis.arrays import Floats, sigmoid
from tamis.text.terms import Bag
from tamis.topics.clusters import kmeans

FEWEST_HOMES = 10
REMEMBERED_HOMES = 2000
BUCKETS = 2**16
SURE = 0.8


class SiteClassifier:
    """The topic model's own verdict."""

    def judge(self, bag: Bag, vector: Floats, chance: float) -> float:
        """The chance that a home page is on some topic, given the topic model's."""
        return chance


class KMeansClassifier(SiteClassifier):
    """A site is as relevant as its cluster is on average. There are sqrt(n) clusters of n sites."""

    def __init__(self) -> None:
        self._vectors: list[Floats] = []
        self._chances: list[float] = []
        self._fitted = 0
        self._centres: Floats = np.zeros(0)
        self._relevance: Floats = np.zeros(0)

    def judge(self, bag: Bag, vector: Floats, chance: float) -> float:
        if vector.any() and len(self._vectors) < REMEMBERED_HOMES:
            self._vectors.append(vector)
            self._chances.append(chance)
        if len(self._vectors) >= max(FEWEST_HOMES, 1.2 * self._fitted):
            self._fitted = len(self._vectors)
            self._centres, labels = kmeans(np.array(self._vectors), round(self._fitted**0.5))
            totals = (np.bincount(labels, w, len(self._centres)) for w in (self._chances, None))
            self._relevance = next(totals) / np.maximum(next(totals), 1)
        if not self._fitted or not vector.any():
            return chance
        return float(self._relevance[(self._centres @ vector).argmax()])


class BayesClassifier(SiteClassifier):
    """Multinomial naive Bayes over the terms that a page holds, with Laplace smoothing."""

    def __init__(self) -> None:
        self._terms = np.zeros((2, BUCKETS))
        self._homes = np.zeros(2)

    def judge(self, bag: Bag, vector: Floats, chance: float) -> float:
        found, verdict = bag.terms % BUCKETS, chance
        if self._homes.min() >= FEWEST_HOMES / 2:
            is_known = self._terms.sum(0) > 0
            counts = self._terms[:, found[is_known[found]]] + 1
            totals = self._terms.sum(1) + is_known.sum()
            off, on = np.log(counts / totals[:, None]).sum(1) + np.log(self._homes)
            verdict = float(sigmoid(on - off))
        if max(chance, 1 - chance) >= SURE:
            self._terms[round(chance), found] += 1
            self._homes[round(chance)] += 1
        return verdict


CLASSIFIERS = {"topic": SiteClassifier, "kmeans": KMeansClassifier, "bayes": BayesClassifier}
