"""Knowing when enough good links wait, so that reading more would gain nothing for now."""

from collections import deque

import numpy as np

from tamis.arrays import Ints
from tamis.frontier.queue import Frontier, Tier

STOCKED_LINKS = 2000
WATCHED_RESULTS = 200
LEAST_HARVEST = 0.95


class Stock:
    """It `is_full` while a fast crawl has many sure links for each lane, and they prove good.

    They may all be at a few busy sites, so it is not full if the crawl had to take less, or wait.
    """

    def __init__(self, frontier: Frontier, lanes: int, sure_score: float) -> None:
        self._frontier, self._lanes, self._sure_score = frontier, lanes, sure_score
        self._results = deque[bool](maxlen=WATCHED_RESULTS)
        self._fell_short = False
        self.is_full = False

    def note_choice(self, slot: int | None) -> None:
        """A link was taken, or not even a new plan had one."""
        self._fell_short |= slot is None or self._frontier.score.item(slot) < self._sure_score

    def note_result(self, is_kept: bool) -> None:
        self._results.append(is_kept)

    def review(self, waiting: Ints, is_fast: bool) -> None:
        is_smooth, self._fell_short = is_fast and not self._fell_short, False
        is_rich = sum(self._results) >= LEAST_HARVEST * WATCHED_RESULTS
        self.is_full = (
            is_smooth and is_rich and self._fewest(waiting) >= STOCKED_LINKS / self._lanes
        )

    def _fewest(self, waiting: Ints) -> int:
        """How many sure links the poorest lane has."""
        frontier = self._frontier
        is_sure = frontier.score[waiting] >= self._sure_score
        sure = waiting[is_sure & (frontier.tier[waiting] == Tier.NORMAL)]
        return int(np.bincount(frontier.lane[sure], minlength=self._lanes).min())
