"""What a page turned out to be worth to each topic, which is what the link scorer learns from."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Floats, sigmoid
from tamis.frontier.sources import Source
from tamis.text.terms import Bag
from tamis.topics.prior import Evidence, Prior
from tamis.topics.relevance import keyword_use, relevance

CENTRAL_ODDS = 2.0
UNJUDGED = 0.3  # The chance of a source that is no page, such as a sitemap.


def appraise(prior: Prior, sources: Sequence[Source]) -> tuple[Floats, Floats]:
    """By source and topic: the rewards, and the centrality. Each source keeps its own.

    Early in a crawl the topic model is easily led astray, so the prior has half the say in a
    reward. Centrality is a page's chances, graded by how central it is to each topic's description:
    a crawl that took every page at the topic's edge at full worth would drift over that edge.
    """
    if new := [source for source in sources if source.rewards is None]:
        for source, rewards, centrality in zip(new, *_worth(prior, new), strict=True):
            source.rewards, source.centrality = rewards, centrality
    return np.array([s.rewards for s in sources]), np.array([s.centrality for s in sources])


def _worth(prior: Prior, sources: list[Source]) -> tuple[Floats, Floats]:
    unjudged = np.full(len(prior.names), UNJUDGED)
    rewards = np.array([unjudged if s.chances is None else s.chances for s in sources], np.float32)
    centrality = rewards.copy()
    pages = {n: s.page for n, s in enumerate(sources) if s.page and s.page.evidence}
    if rows := list(pages):
        packed, langs = [p.evidence for p in pages.values()], [p.lang for p in pages.values()]
        use = keyword_use(prior, [Bag.unpack(p.bag) for p in pages.values()], langs, packed)
        chances, evidence = rewards[rows], Evidence.unpack(packed)
        odds = np.log((chances + 1e-3) / (1.001 - chances))
        rewards[rows] = relevance((odds + evidence.odds) / 2, use)
        graded = np.sqrt(chances) * sigmoid((evidence.odds - CENTRAL_ODDS) / 2) / 0.9
        centrality[rows] = np.where(evidence.vectors.any(1, keepdims=True), graded, chances)
    return rewards, centrality
