"""Sitemaps and feeds as evidence of change, for as long as they tell the truth."""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Floats, Ints, Mask
from tamis.outcomes import Outcome
from tamis.refresh.inventory import Inventory
from tamis.store.database import Database
from tamis.store.history import keep_claims, save_trust
from tamis.times import DAY

FALSE_CLAIMS = 3
WORTH_A_REQUEST = 10  # Pages that a listing must speak for, to be read in every round.

_LISTINGS = """
    SELECT p.id, p.url, p.depth, p.checked_at, l.true_claims, l.false_claims, p.outcome = ?,
        (SELECT coalesce(max(at) FILTER (WHERE new_links), min(since), p.checked_at)
            FROM checks WHERE page = p.id)
    FROM listings l JOIN pages p ON p.id = l.page
"""
_CLAIMS = """
    SELECT key, listing, modified, noticed_at FROM claims WHERE listing = coalesce(?, listing)
"""


@dataclass
class ListingRecord:
    id: int
    url: str
    depth: int
    read_at: float
    true_claims: int
    false_claims: int
    has_answered: bool
    yielded_at: float

    @property
    def is_trusted(self) -> bool:
        is_truthful = self.false_claims < FALSE_CLAIMS or self.true_claims > 2 * self.false_claims
        return self.has_answered and is_truthful


class Claims:
    """For each stored page: the listing that speaks for it, and whether it claims a change."""

    def __init__(self, db: Database, inventory: Inventory) -> None:
        self._db, self._inventory = db, inventory
        self.listings = {
            row[0]: ListingRecord(*row) for row in db.execute(_LISTINGS, (Outcome.LISTING,))
        }
        self.listing: Ints = np.zeros(len(inventory), int)
        self.changed: Mask = np.zeros(len(inventory), bool)
        self._modified: Floats = np.zeros(len(inventory))
        self._load()

    def reread(self, listing: ListingRecord, keys: Ints | None, now: float) -> None:
        """A listing speaks only for the `keys` that it holds now, and for none if it has failed."""
        listing.read_at, listing.has_answered = now, keys is not None
        spoken_for = self.listing == listing.id
        self.listing[spoken_for], self.changed[spoken_for] = 0, False
        if keys is not None:
            keep_claims(self._db, listing.id, keys.tolist())
            self._load(listing.id)

    def _load(self, listing: int | None = None) -> None:
        """A date may lack its time of day, so one that has moved counts even a day behind."""
        rows = np.fromiter(map(tuple, self._db.execute(_CLAIMS, (listing,))), "i8, i8, f8, f8")
        places = self._inventory.places(rows["f0"])
        rows, places = rows[places < len(self._inventory)], places[places < len(self._inventory)]
        checked_at = self._inventory.checked_at[places]
        self.listing[places], self._modified[places] = rows["f1"], rows["f2"]
        self.changed[places] = (rows["f3"] > checked_at) & (rows["f2"] > checked_at - DAY)

    def due(self, now: float) -> list[ListingRecord]:
        """One that is no evidence is read for new links alone, less often the fewer it has had."""
        spoken_for = np.bincount(self.listing, minlength=max(self.listings, default=0) + 1)
        return [
            listing
            for listing in sorted(self.listings.values(), key=lambda listing: listing.read_at)
            if listing.read_at > now  # By a clock that ran ahead.
            or (listing.is_trusted and spoken_for[listing.id] >= WORTH_A_REQUEST)
            or now - listing.read_at >= listing.read_at - listing.yielded_at
        ]

    def vouched(self) -> tuple[Floats, Floats]:
        """For each page, when its trusted listing was read (or 0), and how often it is right."""
        read_at, right = np.zeros((2, max(self.listings, default=0) + 1))
        for each in self.listings.values():
            if each.is_trusted:
                read_at[each.id] = each.read_at
                right[each.id] = (each.true_claims + 2) / (each.true_claims + each.false_claims + 3)
        return read_at[self.listing], right[self.listing]

    def judge(self, place: int, has_changed: bool, began: float) -> None:
        """Hold what a look has found against what the page's listing said."""
        listing, claimed = self.listings.get(int(self.listing[place])), self.changed[place]
        self.changed[place] = False
        if not listing:
            return
        if claimed and has_changed:
            listing.true_claims += 1
        elif (has_changed and listing.read_at >= began) or (
            claimed and self._modified[place] > self._inventory.checked_at[place]
        ):
            listing.false_claims += 1
        else:
            return
        save_trust(self._db, listing.id, listing.true_claims, listing.false_claims)
