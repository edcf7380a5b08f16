"""What is believed of each stored page: its chance of being stale, and what a look would win."""

import numpy as np

from tamis.arrays import Floats, positions
from tamis.refresh.change_model import (
    ROUNDS_TO_FORECAST,
    ROUNDS_TO_RANK,
    ChangeModel,
    Groups,
    Looks,
    gain,
)
from tamis.refresh.forecast import SAMPLE, Forecast
from tamis.refresh.inventory import RECENT_CHECKS, Inventory
from tamis.refresh.listings import Claims
from tamis.store.database import Database
from tamis.times import DAY

PERIODS = 40
UNKNOWN_AGE = 30 * DAY
DOUBT = 0.03  # How much of a page's usual chance is left when its listing says it is unchanged.
WAITING_WORTH = 0.002
AFTER_A_MISS = 0.9
AFTER_A_FAILURE = 0.3

_LOOKS = """
    SELECT page, since, at, change NOT NULL FROM checks
    WHERE since < at AND at <= ? ORDER BY id DESC LIMIT ?
"""
_EARLIER_ROUNDS = """
    SELECT started_at FROM runs WHERE command = 'refresh' ORDER BY id DESC LIMIT ? OFFSET 1
"""


class Staleness:
    def __init__(self, db: Database, now: float) -> None:
        self._db, self._now = db, now
        self.inventory = inventory = Inventory(db)
        # A time that lies ahead was saved by a wrong clock, and must not keep a page from its turn.
        inventory.checked_at[inventory.checked_at > now] = now - UNKNOWN_AGE
        self.claims = Claims(db, inventory)
        looks = np.array(db.execute(_LOOKS, (now, RECENT_CHECKS)).fetchall()).reshape(-1, 4)
        looks[:, 0] = positions(inventory.ids, looks[:, 0].astype(int))
        self._looks = [looks[looks[:, 0] < len(inventory)]]
        self.was_checked = np.isin(np.arange(len(inventory)), looks[:, 0])
        starts = [at for (at,) in db.execute(_EARLIER_ROUNDS, (PERIODS,)) if at < now]
        first = min(inventory.checked_at.min(initial=now - 1), looks[:, 1].min(initial=now - 1))
        self._edges = np.unique([first, *starts, now])

    def note(self, place: int, has_changed: bool) -> None:
        inventory = self.inventory
        self.claims.judge(place, has_changed, self._now)
        self._looks.append(np.array([[place, inventory.checked_at[place], self._now, has_changed]]))
        inventory.checked_at[place], inventory.misses[place] = self._now, 0

    def gains(self) -> tuple[Floats, Floats]:
        """Each page's chance of being stale, and the worth of looking at it now."""
        staleness, rates = self._believe(ROUNDS_TO_RANK)
        inventory = self.inventory
        won = gain(staleness, rates) * inventory.worth * AFTER_A_FAILURE**inventory.failures
        # A gain levels off, so waiting must count for something too, or a page could starve.
        waited = (self._now - inventory.checked_at) / (1 + inventory.failures)
        return staleness, won + WAITING_WORTH * waited

    def save_forecast(self) -> None:
        staleness, rates = self._believe(ROUNDS_TO_FORECAST)
        kept = np.flatnonzero(self.inventory.kept)
        sample = kept[:: 1 + len(kept) // SAMPLE]
        points = list(zip((1 - staleness[sample]).tolist(), rates[sample].tolist(), strict=True))
        Forecast(self._now, int(self.inventory.ids.max(initial=0)), len(kept), points).save(
            self._db
        )

    def _believe(self, rounds: int) -> tuple[Floats, Floats]:
        """A trusted listing's word counts as a look, or its pages would seem always to change."""
        inventory, claimed = self.inventory, self.claims.changed
        read_at, right = self.claims.vouched()
        read_at = np.minimum(read_at, self._now)
        is_vouched = read_at > inventory.checked_at
        told = np.flatnonzero(is_vouched)
        told = told[:: 1 + len(told) // RECENT_CHECKS]
        hearsay = np.column_stack([told, inventory.checked_at[told], read_at[told], claimed[told]])
        page, since, at, changed = np.vstack([*self._looks, hearsay]).T
        looks = Looks(page.astype(int), since, at, changed > 0)
        groups = Groups(inventory.site_index, inventory.directory_index)
        model = ChangeModel(groups, looks, self._edges, rounds)
        staleness = model.staleness(inventory.checked_at)
        if len(told):
            unclaimed = np.maximum(model.staleness(read_at), DOUBT * staleness)
            staleness = np.where(
                is_vouched, np.where(claimed, np.maximum(right, staleness), unclaimed), staleness
            )
        return np.where(inventory.misses == 1, AFTER_A_MISS, staleness), model.rates
