"""PageRank and HITS on a sparse matrix, which has an entry (i, j) if node i links to node j."""

from collections.abc import Callable

import numpy as np

from tamis.arrays import Floats
from tamis.arrays.sparse import Sparse

DAMPING = 0.85
TOLERANCE = 1e-9
MOST_ROUNDS = 1000


def pagerank(adjacency: Sparse) -> Floats:
    """r = d Mᵀr + (1 - d + d s) / n, which sums to 1 (Brin and Page, 1998).

    M is the matrix with each row divided by its sum, d is the damping, and s is the rank of the
    nodes that link nowhere, which is shared among all n.
    """
    size = len(adjacency)
    if not size:
        return np.zeros(0)
    passed_on, inward = DAMPING / np.maximum(adjacency.row_sizes, 1), adjacency.transposed

    def step(ranks: Floats) -> Floats:
        followed = inward.sums(ranks * passed_on)
        followed += (1 - followed.sum()) / size
        return followed

    return _settled(step, size)


def hits(adjacency: Sparse) -> tuple[Floats, Floats]:
    """Hubs h and authorities a, where h ∝ A a, a ∝ Aᵀh, and each sums to 1 (Kleinberg, 1999).

    Starting from equal scores gives one answer even where parts of the graph tie. With no links,
    all scores are 0.
    """
    size, inward = len(adjacency), adjacency.transposed
    if not len(adjacency.columns):
        return np.zeros(size), np.zeros(size)
    hubs = _settled(lambda hubs: _shares(adjacency.sums(inward.sums(hubs))), size)
    # Scores outside the leading part of the graph tend to 0, and their remains are only noise.
    hubs[hubs < TOLERANCE] = 0
    return hubs, _shares(inward.sums(hubs))


def _shares(scores: Floats) -> Floats:
    scores /= scores.sum()
    return scores


def _settled(step: Callable[[Floats], Floats], size: int) -> Floats:
    """Power iteration, until the changes of one round sum to less than the tolerance."""
    scores: Floats = np.full(size, 1 / size)
    for _ in range(MOST_ROUNDS):
        before, scores = scores, step(scores)
        if np.abs(scores - before).sum() < TOLERANCE:
            break
    return scores
