"""How well a link's folders, shape, tokens and listings have paid, for each topic.

A cue's lift is its shrunk mean reward, less what an unknown link is expected to give. Learning from
the markup around a link follows the tag paths of Gauquier, Manolescu and Senellart.
"""

import numpy as np

from tamis.arrays import Floats, Ints, Mask, rows_of
from tamis.frontier.factors import Factor
from tamis.frontier.queue import Frontier
from tamis.frontier.sources import Batch, Source
from tamis.frontier.structure import cues
from tamis.frontier.structure.cues import BLOCKS, FOLDERS, MARKUPS, PAGES, SHAPES, TOKENS, WORDS
from tamis.frontier.structure.records import CueRecords, hashed, shrunk
from tamis.text.paths import section_of
from tamis.topics.relevance import nesting

UNKNOWN = 0.2  # The reward expected of a link of which nothing is known.
STRENGTH, FOLDER_STRENGTH, REST_STRENGTH = 1.5, 3.0, 5.0
PAYING, RECENCY = 0.5, 0.15
HUB_DISCOUNT = 0.5
RECALLED_PAGES, RECALL = 2**16, 0.5
FADING_PAGES = 20_000  # Records are halved this often, before their buckets fill with noise.
SECTIONS = 256
SMALL_FOLDER = 10
INDEXES = ("/", "/index.html", "/index.htm")


class Payoffs:
    """A record's rewards are one for each topic, and then what lay a step or more further on."""

    def __init__(self, topics: int, capacity: int) -> None:
        self._records = CueRecords(cues.BUCKETS, topics + 1)
        self._total: Floats = np.zeros(topics + 2, np.float32)
        self._sections: Floats = np.zeros(SECTIONS)
        self._cues = np.zeros((capacity, cues.COLUMNS), np.int32)
        self._parent_folders = np.zeros((capacity, FOLDERS.stop), np.int32)
        self._is_index = np.zeros(capacity, bool)
        self._keys = np.zeros(RECALLED_PAGES, np.int64)
        self._rewards = np.zeros((RECALLED_PAGES, topics + 2), np.float16)
        self._recent = 0.0
        self._lessons: list[tuple[Ints, int, int, Floats]] = []
        self._hubs: list[tuple[Ints, Ints]] = []

    @property
    def nesting(self) -> float:
        return nesting(self._sections)

    @property
    def need(self) -> float:
        """The need to explore: 1 while nothing pays, and 0 once the last few requests have paid."""
        return min(max((PAYING - self._recent) / (PAYING - UNKNOWN), 0), 1)

    def listed_by(self, batch: Batch) -> Ints:
        """For each link: the cues of its listing, and then its source's folders."""
        listings = cues.of_listings(batch)
        is_fresh = batch.spread([bool(source.page) for source in batch.sources])
        self._hubs.append((batch.keys[is_fresh], listings[is_fresh]))
        folders = batch.spread([cues.of_folders(source.url) for source in batch.sources])
        return np.hstack([listings, folders])

    def note_listing(self, slots: Ints, listed: Ints, earlier: Floats, is_best: Mask) -> None:
        """These links are `listed` after so many `earlier` pages, and some by their best one."""
        is_first, listings = earlier == 0, len(cues.LISTINGS)
        self._cues[slots[is_first]] = 0
        turn = np.where(is_first, 0, 1 + earlier % 2).astype(np.intp)
        self._cues[slots[:, None], turn[:, None] + cues.LISTINGS] = listed[:, :listings]
        self._parent_folders[slots[is_best | is_first]] = listed[is_best | is_first, listings:]

    def read(self, slots: Ints, urls: list[str], anchors: list[str]) -> None:
        self._cues[slots, : PAGES.start] = cues.of_links(urls, anchors)
        self._is_index[slots] = [url.endswith(INDEXES) for url in urls]

    def learn(self, frontier: Frontier, slot: int, source: Source | None, rewards: Floats) -> None:
        key, parent = frontier.links["key"].item(slot), frontier.links["parent"].item(slot)
        self._lessons.append((own := self._cues[slot].copy(), key, parent, rewards))
        self._recent += RECENCY * (max(rewards.tolist()) - self._recent)
        if source and source.id:
            self._records.note_step(source.id, own, parent)
            if source.page and not source.page.flaw:
                self._sections[hashed(section_of(source.url)) % SECTIONS] += 1

    def digest(self) -> None:
        self._recall_listed()
        if not self._lessons:
            return
        tried, keys, parents, rewards = map(np.array, zip(*self._lessons, strict=True))
        rows = np.zeros((len(keys), len(self._total)), np.float32)
        rows[:, 0], rows[:, 1:-1], self._lessons = 1, rewards, []
        self._records.add(tried, rows)
        self._total += rows.sum(0)
        self._keys[keys % RECALLED_PAGES], self._rewards[keys % RECALLED_PAGES] = keys, rows
        hubs, listed_by = np.unique(parents, return_inverse=True)
        earned = np.bincount(listed_by, rewards.max(1))
        self._records.credit(hubs.tolist(), earned.tolist(), -1, HUB_DISCOUNT)
        if self._total[0] > 2 * FADING_PAGES:
            self._records.table *= 0.5
            self._total *= 0.5

    def factors(self, slots: Ints, best_parent: Floats) -> dict[Factor, Floats]:
        """`best_parent` is the reward of each link's best parent."""
        own = rows_of(self._cues, slots).T
        records = rows_of(self._records.table, own)
        direct, tries, counts = records[..., :-1], records[..., :1], (own > 0)[..., None]
        # A topic that has had few requests must not look poor wherever the others have gone.
        total = self._total[:-1].copy()
        if len(total) > 2:
            deficits = (total[1:].max() - total[1:]) / (total[0] + 1)
            direct[..., 1:] += tries * deficits
            total[1:] += total[0] * deficits

        def narrowed(chain: slice) -> Floats:
            """Each cue's rate is shrunk toward that of the broader one before it."""
            rate = shrunk(direct[chain.start], UNKNOWN, STRENGTH)
            for record in direct[chain][1:]:
                rate = shrunk(record, rate, FOLDER_STRENGTH)
            return rate - UNKNOWN

        def mean(kind: slice) -> Floats:
            lifts = shrunk(direct[kind], UNKNOWN, STRENGTH) - UNKNOWN
            average: Floats = lifts.sum(0) / np.maximum(counts[kind].sum(0), 1)
            return average

        tokens, words = _contrasts(direct[TOKENS], total), _contrasts(direct[WORDS], total)
        above, folders = rows_of(self._parent_folders, slots).T, own[FOLDERS]
        # A folder's index stands above the folder's other pages.
        is_above = (above[:-1] == folders[-1]).any(0)
        is_above |= self._is_index[slots] & (above[-1] == folders[-1])
        is_below = (folders == above[-1]).any(0) & (above[-2] > 0) & ~is_above
        crowding = self._records.table[above[-1], :1] / SMALL_FOLDER
        doubt = (1 + tries[FOLDERS][-1]) ** -0.5 + (1 + tries[BLOCKS].max(0)) ** -0.5 - 1
        return {
            Factor.FOLDER: narrowed(FOLDERS),
            Factor.SHAPE: narrowed(SHAPES),
            Factor.BEST_TOKEN: tokens.max(0),
            Factor.WORST_TOKEN: tokens.min(0),
            Factor.ANCHOR_TOKENS: (words.max(0) + words.min(0)) / 2,
            Factor.SIBLINGS: mean(PAGES),
            Factor.BLOCK: mean(BLOCKS),
            Factor.MARKUP: mean(MARKUPS),
            Factor.HUB: np.log1p((records[BLOCKS, :, -1:] / (tries[BLOCKS] + STRENGTH)).max(0)),
            Factor.UNTRIED: self.need * doubt,
            Factor.BELOW_PARENT: is_below[:, None] * best_parent / (1 + crowding),
            Factor.ABOVE_PARENT: is_above[:, None],
        }

    def save(self) -> dict[str, Floats]:
        return {"cues": self._records.table, "cue total": self._total, "sections": self._sections}

    def load(self, saved: dict[str, Floats]) -> None:
        """Takes its own arrays out of `saved`. Format 1 has none of them."""
        self._records.table = saved.pop("cues", self._records.table)
        self._total = saved.pop("cue total", self._total)
        self._sections = saved.pop("sections", self._sections)

    def _recall_listed(self) -> None:
        """A new page's record starts with those of its links that were fetched before it."""
        if self._hubs:
            keys, listings = map(np.concatenate, zip(*self._hubs, strict=True))
            known, self._hubs = self._keys[keys % RECALLED_PAGES] == keys, []
            rows = self._rewards[keys[known] % RECALLED_PAGES].astype(np.float32)
            self._records.add(listings[known, :2], RECALL * rows)


def _contrasts(records: Floats, total: Floats) -> Floats:
    """How much better the links with a token did than all the others."""
    rest = np.maximum(shrunk(np.maximum(total - records, 0), UNKNOWN, REST_STRENGTH), UNKNOWN)
    return shrunk(records, rest, STRENGTH) - rest
