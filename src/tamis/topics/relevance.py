"""How relevant a page looks, on a scale that suits the pages of ordinary sites.

The topic model's chances are sharp, as suits whole articles. A site's pages are often scraps, whose
worth shows only in the mean of many, and for that a gentler scale and the keywords serve better.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import orjson

from tamis.arrays import Floats, sigmoid
from tamis.text.terms import Bag
from tamis.topics.prior import Prior

SURE_ODDS = 6.0


@cache
def fitted(part: str) -> dict[str, Any]:
    """Weights from scripts/fit_focus.py, by name."""
    weights: dict[str, Any] = orjson.loads(
        files("tamis.topics").joinpath("focus_weights.json").read_bytes()
    )[part]
    return weights


def keyword_use(
    prior: Prior, bags: Sequence[Bag], langs: Sequence[str | None], evidence: Sequence[bytes]
) -> Floats:
    """By page and topic: sqrt(log(1 + keywords in 100 terms / sqrt(the topic's keywords)))."""
    return np.sqrt(prior.keyword_density(bags, langs, evidence)).astype(np.float32)


def relevance(odds: Floats, use: Floats) -> Floats:
    """From a page's log odds and its `keyword_use`."""
    weights = fitted("relevance")
    odds = odds.clip(-SURE_ODDS, SURE_ODDS)
    return sigmoid(weights["odds"] * odds + weights["keywords"] * use + weights["bias"])


def nesting(counts: Floats) -> float:
    """The chance that two pages lie in different folders, from the count of pages in each.

    It is near 0 on an encyclopedia, where words are all there is to go by, and near 1 on a site
    that files its pages. Each weight is fitted for both, and they are mixed in this proportion.
    """
    pairs = counts.sum() * (counts.sum() - 1)
    return float((pairs - counts @ (counts - 1) + 1) / (pairs + 2))
