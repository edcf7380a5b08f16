"""Self-training: from a topic's description and unlabelled pages to a `TopicModel`.

The prior's scores are smoothed over each page's nearest neighbours. Then, round by round, ridge
regression learns from the most confident pages of each topic, and some of the prior is added back
so that no topic drifts away from what the user asked for.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tamis.arrays import Floats, Ints, Mask
from tamis.text.terms import Bag
from tamis.topics.latent import Latent
from tamis.topics.model import NONE, TopicModel, features
from tamis.topics.prior import Evidence

FEWEST_PAGES = 8
NEIGHBOURS = 10
OWN_WEIGHT = 0.35
CONFIDENT_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.9)
RIDGE = 3.5
# The weights of what is learned and of the prior. Left to itself, self-training widens a topic, so
# it counts for less where the table of words has read the pages and no person has labelled any.
GAIN, TRUST = 4.0, 0.55
WARY_GAIN, WARY_TRUST = 2.0, 0.7
EXHAUSTIVE_TRUST = 0.2
ENOUGH_TAUGHT = 10
SURE_ODDS = 2.5
CLEAR_ODDS, STARTING_SHARE, MOST_HEAD_START = 0.5, 0.02, 1.0
NONE_WEIGHT = 1.2
TAUGHT_WEIGHT = 6.0


def learn(
    evidence: Evidence,
    bags: Sequence[Bag] | None,
    taught: Mapping[int, int],
    exhaustive: bool = False,
    foreign: float = 0.0,
) -> TopicModel:
    """`taught` maps rows to the topics that a person gave them. With `bags`, terms count too.

    `foreign` is the share of the pages that are not in English.
    """
    count, topics = evidence.odds.shape
    if count < FEWEST_PAGES:
        return TopicModel(Latent.empty(), TopicModel.untrained(topics).weights, 1.0, exhaustive)
    latent = Latent.fit(bags) if bags else Latent.empty()
    rows = features(latent, evidence, bags or ())
    scale, shift = _levelling(evidence.odds) if exhaustive else (1.0, np.zeros(topics))
    wary = 0.0 if exhaustive else (1 - foreign) * _wariness(evidence, len(taught))
    gain = GAIN + wary * (WARY_GAIN - GAIN)
    trust = scale * EXHAUSTIVE_TRUST if exhaustive else TRUST + wary * (WARY_TRUST - TRUST)
    seeds = (evidence.odds - shift).astype(np.float32)
    scores = _smoothed(scale * seeds, rows[:, :-1], min(NEIGHBOURS, count // (4 * topics) + 2))
    if foreign and not (exhaustive or taught):
        scores = scores + foreign * _head_start(scores)
    if not exhaustive:  # Neighbours may outvote a page, but not all the pages of a small topic.
        scores = np.where(scores.max(0) > 0, scores, np.maximum(scores, seeds))
    # A small group that shares no word with the rest of its topic would otherwise be unlearned.
    is_sure = (scores.max(1) >= SURE_ODDS) & (not exhaustive)
    for share in CONFIDENT_SHARES:
        labels, weights = _confident(scores, share, is_sure, taught, exhaustive)
        ridge = gain * _ridge(rows, labels, weights, topics, exhaustive)
        scores = rows @ ridge + trust * seeds
    ridge[-1] -= trust * shift
    return TopicModel(latent, ridge, trust, exhaustive)


def _wariness(evidence: Evidence, taught: int) -> float:
    return float(evidence.vectors.any(1).mean()) * max(0, 1 - taught / ENOUGH_TAUGHT)


def _head_start(scores: Floats) -> Floats:
    """A name in translation may leave all its pages just short, and then nothing is learned.

    So where no page is clearly on a topic, the best few start as its examples if they come close.
    """
    lift: Floats = (-np.quantile(scores, 1 - STARTING_SHARE, 0)).clip(0, MOST_HEAD_START)
    return np.where(scores.max(0) < CLEAR_ODDS, lift, 0)


def _levelling(odds: Floats) -> tuple[float, Floats]:
    """Some descriptions score high on everything. Take off half of each topic's mean.

    Taking off all of it would force the topics toward equal sizes.
    """
    shift = 0.5 * odds.mean(0)
    level = odds - shift
    return GAIN / max(float((level - level.mean(1, keepdims=True)).std()), 1e-6), shift


def _smoothed(seeds: Floats, vectors: Floats, neighbours: int) -> Floats:
    """A neighbour counts by its cosine, so a page that is like no other keeps its own score."""
    nearest, cosines = [], []
    column = np.int32(2 ** len(vectors).bit_length() - 1)
    for start in range(0, len(vectors), 512):
        block = vectors[start : start + 512] @ vectors.T
        np.fill_diagonal(block[:, start:], 0)
        # Each cosine carries its column in its low bits, since partition is far quicker than
        # argpartition. Positive floats sort as their bits do.
        packed = block.view(np.int32) & ~column | np.arange(len(vectors), dtype=np.int32)
        nearest.append(np.partition(packed, -neighbours, 1)[:, -neighbours:] & column)
        cosines.append(np.take_along_axis(block, nearest[-1], 1))
    scores, near, shares = seeds, np.vstack(nearest), np.maximum(np.vstack(cosines), 0) / neighbours
    for _ in range(2):
        scores = OWN_WEIGHT * seeds + np.einsum("pn,pnt->pt", shares, scores[near])
        scores /= OWN_WEIGHT + shares.sum(1, keepdims=True)
    return scores


def _confident(
    scores: Floats, share: float, is_sure: Mask, taught: Mapping[int, int], exhaustive: bool
) -> tuple[Ints, Floats]:
    """Each page's label, and its weight: 1 / sqrt(its class's size) if it is confident, else 0."""
    topics = scores.shape[1]
    rivals = np.hstack([scores, np.full((len(scores), 1), -1e6 if exhaustive else 0.0)])
    labels, ordered = rivals.argmax(1), np.sort(rivals)
    labels[labels == topics] = NONE
    margins = ordered[:, -1] - ordered[:, -2]
    margins[is_sure & (labels != NONE)] = np.inf
    fixed = np.array(list(taught), np.intp)
    labels[fixed], margins[fixed] = list(taught.values()), np.inf
    weights = np.zeros(len(scores), np.float32)
    for label in set(labels.tolist()):
        rows = np.flatnonzero(labels == label)
        chosen = rows[np.argsort(-margins[rows], kind="stable")]
        chosen = chosen[: max(int(np.ceil(share * len(rows))), np.isinf(margins[rows]).sum())]
        weights[chosen] = len(chosen) ** -0.5
    # A focused crawl meets few pages that are off topic, and those few mark the topic's edge.
    if none := weights[labels == NONE].sum():
        weights[labels == NONE] *= max(1, NONE_WEIGHT * weights[labels != NONE].sum() / none)
    weights *= np.count_nonzero(weights) / weights.sum()
    weights[fixed] *= TAUGHT_WEIGHT
    return labels, weights


def _ridge(rows: Floats, labels: Ints, weights: Floats, topics: int, exhaustive: bool) -> Floats:
    targets = np.where(labels[:, None] == np.arange(topics), 1, -1).astype(np.float32)
    weighted = rows.T * weights
    penalty = np.full(rows.shape[1], RIDGE, np.float32)
    if exhaustive:  # With no constant, a large topic has no head start over a small one.
        targets, penalty[-1] = targets - targets.mean(1, keepdims=True), 1e9
    ridge = np.linalg.solve(weighted @ rows + np.diag(penalty), weighted @ targets)
    scaled: Floats = ridge / (max((rows @ ridge).std(), 1e-6) if exhaustive else 1)
    return scaled
