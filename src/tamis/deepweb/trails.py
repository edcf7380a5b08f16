"""Learning which links inside a site lead to a form, or to other sites."""

import re

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.frontier.structure.records import CueRecords, hashed, shrunk
from tamis.frontier.topical.anchors import link_text
from tamis.text.terms import terms

BUCKETS = 2**17
SHAPE, ANCHOR, WORDS = 0, 1, slice(2, 5)
CUES = 5
FORMS, SITES = 1, 2
FIRST_GUESS = np.array([0.1, 0.4])
STRENGTH = 2.5
OPTIMISM = 1.5
DISCOUNT = 0.8
FADING = 0.97


def cues_of(url: str, anchor: str, trail: int) -> list[int]:
    """Buckets for a link's shape, for its whole anchor, and for words of its anchor and path."""
    last = url.rstrip("/").rpartition("/")[2]
    is_numbered = re.search(r"[0-9]", last)  # An item of a series, whatever its anchor's length.
    shape = f"{min(trail, 3)} {'numbered' if is_numbered else min(len(anchor.split()), 3)}"
    whole = (anchor or last).lower()
    found = terms(link_text(url, anchor)).tolist()[: CUES - 2]
    cues = [hashed(f"\0{shape}"), hashed(f"\1{whole}"), *found]
    return [1 + cue % (BUCKETS - 1) for cue in cues] + [0] * (CUES - len(cues))


class Trails:
    """For each cue: the links with it that were tried, and the forms and new sites they gave."""

    def __init__(self) -> None:
        self.records = CueRecords(BUCKETS, 2)

    def promise(self, cues: Ints) -> tuple[Floats, Floats]:
        """Each link's expected forms and new sites.

        Its anchor's record is shrunk toward its words', and theirs toward more than its shape's,
        so that an untried anchor gets its try.
        """
        record = self.records.table[cues]
        counts = np.maximum(np.count_nonzero(cues[:, WORDS], 1), 1)
        # A word's record holds the anchor's own, which must not count twice.
        words = np.maximum(record[:, WORDS] - record[:, ANCHOR, None], 0).sum(1) / counts[:, None]
        rates = shrunk(record[:, SHAPE], FIRST_GUESS, STRENGTH) * OPTIMISM
        rates = shrunk(record[:, ANCHOR], shrunk(words, rates, STRENGTH), STRENGTH)
        return np.minimum(rates[:, 0], 1), rates[:, 1]

    def tried(self, cues: Ints, page: int | None, parent: int, new_sites: int) -> None:
        self.records.table[cues, SITES] *= FADING  # New sites get rarer as the crawl goes on.
        self.records.add(cues[None], np.array([[1, 0, min(new_sites, 20)]], np.float32))
        if page:
            self.records.note_step(page, cues, parent)

    def credit(self, page: int) -> None:
        """A new form is on this page. Each link of the trail to it shares the credit."""
        self.records.credit([page], [1.0], FORMS, DISCOUNT)
