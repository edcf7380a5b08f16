"""Grouping unit vectors by k-means, choosing k, and finding the terms that mark each group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamis.arrays import Floats, Ints, Terms, unit
from tamis.text.terms import Bag
from tamis.topics.latent import Latent

STARTS = 4
MOST_ROUNDS = 50
LARGEST_CHOICE = 20
CHOICE_SAMPLE = 1500
FEW_BAGS = 30
RARE_SHARE = 0.05
TELLING_TERMS = 30


def kmeans(vectors: Floats, k: int) -> tuple[Floats, Ints]:
    """Unit centres, and for each unit vector the index of its nearest one. The result never varies.

    Spherical k-means (Dhillon and Modha, 2001) maximizes the sum of the cosines between vectors
    and their centres. The best of a few starts wins. No group is empty, so there are fewer than
    `k` if the vectors have too few directions.
    """
    if not len(vectors):
        return vectors, np.zeros(0, np.intp)
    random = np.random.default_rng(0)
    tries = [_settled(vectors, _spread(vectors, k, random)) for _ in range(STARTS)]
    centres = max(tries, key=lambda centres: (vectors @ centres.T).max(1).sum())
    used, labels = np.unique((vectors @ centres.T).argmax(1), return_inverse=True)
    return centres[used], labels


def _spread(vectors: Floats, k: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007): far vectors are the likelier centres."""
    chosen: list[int] = []
    gaps = 2.0 * vectors.any(1)
    while len(chosen) < k and gaps.max() > 1e-4:
        candidates = random.choice(len(vectors), 4, p=gaps / gaps.sum())
        left = np.clip(1 - vectors[candidates] @ vectors.T, 0, gaps)
        best = left.sum(1).argmin()
        chosen.append(candidates[best])
        gaps = left[best]
    return vectors[chosen or [0]]


def _settled(vectors: Floats, centres: Floats) -> Floats:
    labels = np.full(len(vectors), -1)
    for _ in range(MOST_ROUNDS):
        before, labels = labels, (vectors @ centres.T).argmax(1)
        if np.array_equal(before, labels):
            break
        centres = unit(np.eye(len(centres), dtype=vectors.dtype)[labels].T @ vectors)
    return centres


def evenly(count: int, most: int) -> Ints:
    """At most `most` places out of `count`, evenly spread."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def silhouette(vectors: Floats, labels: Ints) -> float:
    """The mean of (b - a) / max(a, b), or 0 for a vector alone in its group (Rousseeuw, 1987).

    a is a vector's mean cosine distance to the rest of its group, and b to the nearest other group.
    """
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < 2:
        return 0.0
    distances = sizes - vectors @ (np.eye(len(sizes))[labels].T @ vectors).T
    own = distances[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    distances[rows, labels] = np.inf
    other = (distances / sizes).min(1)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-9)
    return float(np.mean(scores * (sizes[labels] > 1)))


def choose_k(vectors: Floats) -> int:
    """The k with the highest silhouette / ∛k.

    On text the silhouette alone keeps rising, as broad subjects split into single stories.
    """
    sample = vectors[evenly(len(vectors), CHOICE_SAMPLE)]
    choices = range(1, min(LARGEST_CHOICE, max(len(sample) // 2, 2)) + 1)
    scores = [silhouette(sample, kmeans(sample, k)[1]) / k ** (1 / 3) for k in choices]
    # Rounding lets equal scores tie, and the fewest groups then win.
    return choices[int(np.round(scores, 5).argmax())]


def telling_terms(bags: Sequence[Bag], labels: Ints, groups: int) -> list[Terms]:
    """Each group's best terms by w ln((p + e) / (q + e)).

    w is the term's sum of 1 + ln(count) in the group, p and q are the shares of the bags that hold
    it inside and outside the group, and e keeps rare terms from winning.
    """
    terms, columns = np.unique(np.concatenate([bag.terms for bag in bags]), return_inverse=True)
    owners = np.repeat(labels, [len(bag.terms) for bag in bags])
    weights = 1 + np.log(np.concatenate([bag.counts for bag in bags]))
    everywhere, best = np.bincount(columns), []
    for group in range(groups):
        own, size = owners == group, int(np.sum(labels == group))
        inside = np.bincount(columns[own], minlength=len(terms))
        p, q = inside / max(size, 1), (everywhere - inside) / max(len(bags) - size, 1)
        weight = np.bincount(columns[own], weights[own], len(terms))
        scores: Floats = weight * np.log((p + RARE_SHARE) / (q + RARE_SHARE))
        order = np.argsort(-scores, kind="stable")[: min(TELLING_TERMS, int((scores > 0).sum()))]
        best.append(terms[order])
    return best


@dataclass(frozen=True)
class Grouping:
    """K-means centres in the latent space of some bags, from which `common` has been taken away."""

    latent: Latent
    common: Floats
    centres: Floats

    @classmethod
    def fit(cls, bags: Sequence[Bag], k: int | None) -> Grouping:
        # A latent space leaves out the terms of a single bag, but a few bags may have no others.
        latent = Latent.fit([*bags, *bags] if len(bags) < FEW_BAGS else bags)
        vectors = latent.project(bags)
        # What all pages share parts none of them. Taking all of it would leave only noise of twins.
        common = 0.9 * vectors.mean(0)
        vectors = unit(vectors[vectors.any(1)] - common)
        return cls(latent, common, kmeans(vectors, k or choose_k(vectors))[0])

    def assign(self, bags: Sequence[Bag]) -> tuple[Ints, Floats]:
        """Each bag's group and its cosine to the centre. Bags of no known term stand apart."""
        vectors = self._vectors(bags)
        cosines = np.column_stack([vectors @ self.centres.T, np.where(vectors.any(1), -2, 1)])
        return cosines.argmax(1), cosines.max(1)

    def flattened(self, bags: Sequence[Bag]) -> Floats:
        """Each bag's place in the plane that best separates the centres, or the bags if few."""
        vectors = self._vectors(bags)
        basis = self.centres if len(self.centres) > 2 else vectors
        axes = np.linalg.svd(basis - basis.mean(0), full_matrices=False)[2][:2]
        return np.pad(vectors @ axes.T, ((0, 0), (0, 2 - len(axes))))

    def _vectors(self, bags: Sequence[Bag]) -> Floats:
        vectors = self.latent.project(bags)
        return unit(np.where(vectors.any(1, keepdims=True), vectors - self.common, 0))
