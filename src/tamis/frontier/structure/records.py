"""What came of the links that had each cue. The topic scorer and the form hunt both learn by it.

A cue is something that links share, such as a folder or a word of their anchors. It is hashed to a
bucket, so memory is fixed. Bucket 0 stands for no cue, and stays empty.
"""

from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Ints

LEAST_SHARE = 0.1
REMEMBERED_PAGES = 20_000


class CueRecords:
    """A row of `table` counts a cue's tries, and then sums each kind of reward that they gave."""

    def __init__(self, buckets: int, rewards: int) -> None:
        self.table: Floats = np.zeros((buckets, 1 + rewards), np.float32)
        self._steps: dict[int, tuple[Ints, int]] = {}

    def add(self, cues: Ints, rows: Floats) -> None:
        """Add each of `rows` to the cues in the same row of `cues`."""
        links, columns = cues.nonzero()
        buckets = cues[links, columns]
        for sums, values in zip(self.table.T, rows.T, strict=True):  # It is quick only in 1-D.
            np.add.at(sums, buckets, values.take(links))

    def note_step(self, page: int, cues: Ints, parent: int) -> None:
        """A link with these cues led from `parent` to `page`."""
        if len(self._steps) >= REMEMBERED_PAGES:
            self._steps.clear()
        self._steps[page] = (cues, parent)

    def credit(self, pages: list[int], rewards: list[float], column: int, discount: float) -> None:
        """Reward the links that led to each page, each less than the next."""
        steps, shares = [], []
        for page, reward in zip(pages, rewards, strict=True):
            share = 1.0
            while share > LEAST_SHARE and page in self._steps:
                cues, page = self._steps[page]
                steps.append(cues)
                shares.append(share * reward)
                share *= discount
        if steps:
            ordered = np.sort(steps)
            links, places = np.diff(ordered, prepend=0).nonzero()  # Each cue of a link, once.
            earned = np.array(shares, np.float32)[links]
            np.add.at(self.table[:, column], ordered[links, places], earned)


def shrunk(records: Floats, prior: Floats | float, strength: float) -> Floats:
    """Rewards a try, as if `strength` more tries had given the `prior` rate."""
    rates: Floats = (records[..., 1:] + strength * prior) / (records[..., :1] + strength)
    return rates


def hashed(text: str) -> int:
    return crc32(text.encode(errors="replace"))
