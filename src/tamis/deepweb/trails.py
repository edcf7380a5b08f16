"""Learning which links inside a site lead to a form, or to other sites."""

import re
from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.frontier.topic_scorer import link_text
from tamis.text.terms import terms

BUCKETS = 2**17
SHAPE, ANCHOR, WORDS = 0, 1, slice(2, 5)
CUES = 5
TRIES, FORMS, SITES = 0, 1, 2
FIRST_GUESS = np.array([0.1, 0.4])
STRENGTH = 2.5
OPTIMISM = 1.5
DISCOUNT = 0.8
FADING = 0.97
REMEMBERED_PAGES = 100_000


def cues_of(url: str, anchor: str, trail: int) -> list[int]:
    """Buckets for a link's shape, for its whole anchor, and for words of its anchor and path."""
    last = url.rstrip("/").rpartition("/")[2]
    is_numbered = re.search(r"[0-9]", last)  # An item of a series, whatever its anchor's length.
    shape = f"{min(trail, 3)} {'numbered' if is_numbered else min(len(anchor.split()), 3)}"
    whole = (anchor or last).lower()
    found = terms(link_text(url, anchor)).tolist()[: CUES - 2]
    cues = [crc32(f"\0{shape}".encode()), crc32(f"\1{whole}".encode(errors="replace")), *found]
    return [1 + cue % (BUCKETS - 1) for cue in cues] + [0] * (CUES - len(cues))


class Trails:
    """For each cue: the links with it that were tried, and the forms and new sites they gave."""

    def __init__(self) -> None:
        self.record = np.zeros((BUCKETS, 3), np.float32)
        self._steps: dict[int, tuple[Ints, int]] = {}

    def promise(self, cues: Ints) -> tuple[Floats, Floats]:
        """Each link's expected forms and new sites.

        Its anchor's record is shrunk toward its words', and theirs toward more than its shape's,
        so that an untried anchor gets its try.
        """
        record = self.record[cues]
        counts = np.maximum(np.count_nonzero(cues[:, WORDS], 1), 1)
        # A word's record holds the anchor's own, which must not count twice.
        words = np.maximum(record[:, WORDS] - record[:, ANCHOR, None], 0).sum(1) / counts[:, None]
        rates = _shrunk(record[:, SHAPE], FIRST_GUESS) * OPTIMISM
        rates = _shrunk(record[:, ANCHOR], _shrunk(words, rates))
        return np.minimum(rates[:, 0], 1), rates[:, 1]

    def tried(self, cues: Ints, page: int | None, parent: int, new_sites: int) -> None:
        self.record[cues[cues > 0], SITES] *= FADING  # New sites get rarer as the crawl goes on.
        self.record[cues[cues > 0]] += (1, 0, min(new_sites, 20))
        if len(self._steps) > REMEMBERED_PAGES:
            self._steps.clear()
        if page:
            self._steps[page] = (cues, parent)

    def credit(self, page: int) -> None:
        """A new form is on this page. Each link of the trail to it shares the credit."""
        share = 1.0
        while share > 0.1 and page in self._steps:
            cues, page = self._steps[page]
            self.record[cues[cues > 0], FORMS] += share
            share *= DISCOUNT


def _shrunk(record: Floats, prior: Floats) -> Floats:
    rates: Floats = (record[:, FORMS:] + STRENGTH * prior) / (record[:, TRIES:FORMS] + STRENGTH)
    return rates
