"""A plug-in's `score(link)`, added to whatever else orders the frontier."""

from typing import Any

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.frontier.queue import Frontier
from tamis.frontier.scorer import LinkScorer
from tamis.plugins import Plugin, PluginLink
from tamis.store.curation.rulings import save_link_score
from tamis.store.database import Database

TIE_BREAK = 1e-4


class PluginScorer:
    """It stands for `inner` in all else. Where that is only breadth-first, it only breaks ties."""

    is_selective, can_be_sure = True, False

    def __init__(self, inner: LinkScorer, plugin: Plugin, db: Database, capacity: int) -> None:
        self._inner, self._plugin, self._db = inner, plugin, db
        self._weight = 1.0 if inner.is_selective else TIE_BREAK
        self._keys, self._scores = np.zeros(capacity, np.int64), np.zeros(capacity)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def score(self, frontier: Frontier, slots: Ints) -> tuple[Floats, Ints]:
        links = frontier.links
        is_unscored = (self._keys[slots] != links["key"][slots]) & (links["seed"][slots] == 0)
        for slot in slots[is_unscored].tolist():
            key, depth, parent = links[["key", "depth", "parent"]][slot].item()
            found_on = self._db.one("SELECT url FROM pages WHERE id = ?", parent)
            link = PluginLink(frontier.urls[slot], frontier.anchors[slot], depth, found_on)
            self._keys[slot], self._scores[slot] = key, self._plugin.score(link)
        scores, lanes = self._inner.score(frontier, slots)
        return self._weight * scores + self._scores[slots], lanes

    def choose(self, frontier: Frontier, slot: int) -> bytes | None:
        save_link_score(self._db, int(frontier.links["key"][slot]), float(self._scores[slot]))
        return self._inner.choose(frontier, slot)
