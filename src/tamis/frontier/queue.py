"""The best part of the frontier, in memory, as arrays with a slot for each pending link.

The whole frontier is on disk: it is the stored pages' links. So when the arrays fill, the worst
links are simply forgotten, and the backlog brings them back when their turn may have come.
"""

from collections.abc import Iterable
from enum import IntEnum
from itertools import repeat

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.frontier.plan import Plan

UNKNOWN, DONE = -2, -1
FREE, WAITING, LEASED = 0, 1, 2
KEPT_SHARE = 0.7
PLANNED_SITES = 4000

FIELDS = np.dtype(
    [
        ("key", "i8"),
        ("site", "i8"),
        ("parent", "i8"),
        ("parent_site", "i8"),
        ("order", "i8"),  # Of discovery.
        ("depth", "i4"),
        ("trail", "i2"),  # Links followed within the site, or since the last on-topic page.
        ("role", "u1"),
        ("seed", "u1"),  # 1 for a seed, 2 for one whose scheme is a guess.
        ("doubtful", "?"),  # Found only on pages that said nothing new.
        ("failed", "?"),  # In an earlier run.
        ("postponed", "?"),  # Addresses of its shape have wasted requests.
        ("robots", "u1"),  # What its robots.txt is known to say, for counting what is left.
    ],
    align=True,
)


class Tier(IntEnum):
    """A link's priority is its tier, and within that its score."""

    POSTPONED = -1
    LISTING = 0
    FAILED = 1
    DOUBTFUL = 2
    NORMAL = 3
    FAILED_SEED = 4
    SEED = 5


class Frontier:
    """`evidence` has a row for each slot, which the scorer fills as it sees fit.

    Rows are read with `take` and written with `put`, which are many times quicker than indexing.
    """

    def __init__(self, width: int, capacity: int) -> None:
        self.capacity = capacity
        self.links = np.zeros(capacity, FIELDS)
        self.evidence = np.zeros((capacity, width), np.float32)
        self.state = np.zeros(capacity, np.uint8)
        self.score = np.zeros(capacity, np.float64)
        self.tier = np.zeros(capacity, np.int8)
        self.lane = np.zeros(capacity, np.int16)
        self.is_new = np.zeros(capacity, bool)
        self.is_stale = np.zeros(capacity, bool)
        self.urls = [""] * capacity
        self.anchors = [""] * capacity
        self.has_spilled = False
        self._slots: dict[int, int] = {}
        self._free: list[int] = []
        self._top = self._added = 0

    def __len__(self) -> int:
        return self._top - len(self._free)

    def find(self, keys: list[int]) -> Ints:
        """Each key's slot, or `DONE` if it was dealt with lately, or `UNKNOWN`."""
        return np.fromiter(map(self._slots.get, keys, repeat(UNKNOWN)), np.intp, len(keys))

    def slot_of(self, key: int) -> int:
        return self._slots.get(key, UNKNOWN)

    def add(self, rows: np.ndarray, urls: list[str], anchors: list[str]) -> Ints:
        """Enter unknown links. There must be room."""
        reused = self._free[-len(urls) :] if urls else []
        del self._free[len(self._free) - len(reused) :]
        fresh = range(self._top, self._top + len(urls) - len(reused))
        self._top += len(fresh)
        places = [*reused, *fresh]
        rows["order"] = np.arange(self._added, self._added + len(urls))
        self._added += len(urls)
        for slot, url, anchor in zip(places, urls, anchors, strict=True):
            self.urls[slot], self.anchors[slot] = url, anchor
        self._slots.update(zip(rows["key"].tolist(), places, strict=True))
        slots = np.array(places, np.intp)
        self.links.put(slots, rows)
        self.evidence[slots], self.state[slots] = 0, WAITING
        self.is_new[slots] = self.is_stale[slots] = True
        return slots

    def mark_done(self, keys: Iterable[int]) -> None:
        """Free these keys' slots, and remember them for a while to spare the store a question."""
        for key in keys:
            if (slot := self._slots.get(key, UNKNOWN)) >= 0:
                self.state[slot] = FREE
                self._free.append(slot)
            self._slots[key] = DONE
        if len(self._slots) > 2 * self.capacity:
            self.forget_done()

    def forget_done(self) -> None:
        self._slots = {key: slot for key, slot in self._slots.items() if slot >= 0}

    def drop(self, slots: Ints) -> None:
        """Forget links, so that they may be entered again."""
        for key in self.links["key"][slots].tolist():
            del self._slots[key]
        self.state[slots] = FREE
        self._free += slots.tolist()

    def waiting(self) -> Ints:
        return np.flatnonzero(self.state[: self._top] == WAITING)

    def has_waiting(self) -> bool:
        return bool((self.state[: self._top] == WAITING).any())

    def has_leased(self) -> bool:
        return bool((self.state[: self._top] == LEASED).any())

    def count_found(self, slots: Ints) -> int:
        """How many of these links are no seeds."""
        return int((self.links["seed"][slots] == 0).sum())

    def spill(self, needed: int) -> None:
        """Make room. Each site's best few stay, or politeness would leave too few sites to ask."""
        order = self.best_first(self.waiting())
        leased = len(self) - len(order)
        keep = max(0, min(int(KEPT_SHARE * self.capacity), self.capacity - needed) - leased)
        merit = np.minimum(
            np.arange(len(order)), keep / 8 * (1 + self._rank_in_site(order)) ** 0.5 * 3
        )
        self.drop(order[np.argsort(merit, kind="stable")[keep:]])
        self.has_spilled |= len(order) > keep

    def best_first(self, slots: Ints) -> Ints:
        by_score = slots[np.argsort(-self.score[slots])]
        return by_score[np.argsort(-self.tier[by_score], kind="stable")]

    def plan(self, order: Ints, lanes: int, size: int) -> Plan:
        """From slots in order: each lane's best `size`, and the best few of every site."""
        sites = self.links["site"]
        rank = self._rank_in_site(order)
        each = max(2, 2 * size // max(1, int(np.count_nonzero(rank == 0))))
        chosen: Mask = rank < each
        chosen[np.flatnonzero(chosen)[max(PLANNED_SITES, 2 * size) :]] = False
        queues = []
        for lane in range(lanes):
            members = np.flatnonzero(self.lane[order] % lanes == lane)
            chosen[members[:size]] = True
            slots = order[members[chosen[members]]]
            columns = (-self.tier[slots], -self.score[slots], slots, sites[slots])
            queues.append(sorted(zip(*(column.tolist() for column in columns), strict=True)))
        return Plan(queues)

    def _rank_in_site(self, order: Ints) -> Ints:
        """For slots in order, how many of the same site come before each. One sort does it."""
        places = np.arange(len(order))
        packed = np.sort(self.links["site"][order] >> 24 << 24 | places)
        firsts = np.where(np.diff(packed >> 24, prepend=-1) != 0, places, 0)
        rank = np.empty_like(places)
        rank[packed & 0xFFFFFF] = places - np.maximum.accumulate(firsts)
        return rank
