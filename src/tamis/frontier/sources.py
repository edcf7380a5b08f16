"""Where links were found, and the links of many such places side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.arrays import Floats, Ints, Mask
from tamis.content.links import Links, Role
from tamis.content.page import Page

_STEPS = np.where(np.isin(np.arange(256), [Role.PART, Role.LISTING, Role.CANONICAL]), 0, 1)


@dataclass(slots=True, eq=False)
class Source:
    """Where some links were found. `rewards` and `centrality` are the topic scorer's to fill.

    `page` is there only if it has just been fetched, and `slot` is then that of the link to it.
    """

    links: Links
    id: int | None = None
    site: int = 0
    depth: int = -1
    trail: int = 0
    chances: Floats | None = None
    followed: Mask | None = None
    is_barren: bool = False
    is_retry: bool = False
    seed: int = 0
    page: Page | None = None
    url: str = ""
    slot: int = -1
    rewards: Floats | None = None
    centrality: Floats | None = None


class Batch:
    """A link's place is its index in these arrays, and its `owner` the index of its source.

    A page's frames, listings and canonical address lie at its own depth.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources, links = sources, [source.links for source in sources]
        self.sizes = np.array([len(each.keys) for each in links])
        self.owner = np.arange(len(links)).repeat(self.sizes)
        self._starts = self.sizes.cumsum() - self.sizes
        self.keys = np.concatenate([each.keys for each in links])
        self.sites = np.concatenate([each.sites for each in links])
        self.roles = np.concatenate([each.roles for each in links])
        self.depths = self.spread([source.depth for source in sources]) + _STEPS[self.roles]
        self.followed = np.ones(len(self.keys), bool)
        for source, start in zip(sources, self._starts.tolist(), strict=True):
            if source.followed is not None:
                self.followed[start : start + len(source.followed)] = source.followed

    def spread(self, values: Sequence[Any]) -> NDArray[Any]:
        """From a value for each source to one for each link."""
        return np.array(values).take(self.owner, 0)

    def counts(self, places: Ints | Mask) -> list[int]:
        """How many of these links each source has."""
        counts: list[int] = np.bincount(self.owner[places], minlength=len(self.sources)).tolist()
        return counts

    def urls(self, places: Ints) -> list[str]:
        return [self.sources[owner].links.urls[n] for owner, n in self._positions(places)]

    def anchors(self, places: Ints) -> list[str]:
        return [self.sources[owner].links.anchors[n] for owner, n in self._positions(places)]

    def rounds(self, places: Ints) -> Iterator[Ints]:
        """The places in groups that hold no address twice, and each address's places in order."""
        if len(self.sources) == 1:
            return iter([places] * bool(len(places)))
        by_key = places[np.argsort(self.keys[places], kind="stable")]
        keys = self.keys[by_key]
        turns = np.arange(len(keys)) - keys.searchsorted(keys)
        by_turn = by_key[np.lexsort((by_key, turns))]
        return iter(np.split(by_turn, np.bincount(turns).cumsum())[:-1])

    def _positions(self, places: Ints) -> Iterator[tuple[int, int]]:
        owners = self.owner[places]
        return zip(owners.tolist(), (places - self._starts[owners]).tolist(), strict=True)
