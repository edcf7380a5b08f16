"""The collection's freshness, projected from a sample of what the last refresh believed."""

import math
from dataclasses import asdict, dataclass, field

from tamis.store.database import Database, as_json
from tamis.times import DAY

FIRST_GUESS = 1 / (100 * DAY)  # Changes a second, for a page of which nothing is known.
SAMPLE = 400


@dataclass
class Forecast:
    """For a sample of the `count` kept pages up to the id `last`: the chance of being fresh at the
    time `at`, and the rate of change. Later pages are taken to change at the mean rate."""

    at: float = 0.0
    last: int = 0
    count: int = 0
    points: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def load(cls, db: Database) -> Forecast:
        return cls(**db.setting("forecast") or {})

    def save(self, db: Database) -> None:
        db.save_setting("forecast", asdict(self))

    def freshness(self, db: Database, now: float) -> float | None:
        """The paper's F: the expected share of kept pages whose copy equals the live page."""
        known = [fresh * math.exp(-rate * max(0, now - self.at)) for fresh, rate in self.points]
        rate = sum(rate for _, rate in self.points) / len(known) if known else FIRST_GUESS
        newest = db.one("SELECT coalesce(max(id), 0) FROM pages")
        step = 1 + (newest - self.last) // (4 * SAMPLE)
        sql = "SELECT checked_at FROM pages WHERE id IN (SELECT value FROM json_each(?)) AND kept"
        sampled = db.execute(sql, (as_json(list(range(self.last + 1, newest + 1, step))),))
        later = [math.exp(-rate * max(0, now - checked_at)) for (checked_at,) in sampled]
        total = self.count + step * len(later)
        fresh = self.count * sum(known) / (len(known) or 1) + step * sum(later)
        return fresh / total if total else None
