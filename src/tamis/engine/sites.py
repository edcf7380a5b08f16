"""What a run knows of each site: its clock, its waiting leases and its record."""

from collections import deque
from dataclasses import dataclass, field

from tamis.engine.lease import Lease
from tamis.net.robots import Robots
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.workers.placement import Assignment

SITES_IN_MEMORY = 30_000


@dataclass(slots=True)
class Server:
    """One origin of a site. `address` is None until it is looked up, or "" behind a proxy."""

    address: str | None = None
    robots: Robots | None = None
    robots_until: float = 0.0
    is_asking: bool = False
    failure: tuple[Outcome, str] | None = None


@dataclass(slots=True, eq=False)
class Site:
    """The fields up to `rests_until` are saved. `native` counts the pages in the language."""

    key: int
    pages: int = 0
    native: int = 0
    barren: float = 0.0
    rests_until: float = 0.0
    busy: int = 0
    next_at: float = 0.0
    asked_at: float = 0.0
    alarm: float = 0.0
    pace: float = 0.0
    failures: int = 0
    resting: tuple[Outcome, str] | None = None
    waiting: deque[Lease] | None = None
    servers: dict[str, Server] = field(default_factory=dict)
    assignment: Assignment = field(default_factory=Assignment)


class Sites(dict[int, Site]):
    """Loads a site when it is first asked for, and forgets idle ones when there are too many."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.changed: set[Site] = set()

    def __missing__(self, key: int) -> Site:
        row = self._db.execute("SELECT * FROM sites WHERE key = ?", (key,)).fetchone()
        site = self[key] = Site(*row) if row else Site(key)
        return site

    def save(self, now: float) -> None:
        rows = [(s.key, s.pages, s.native, s.barren, s.rests_until) for s in self.changed]
        self._db.executemany("INSERT OR REPLACE INTO sites VALUES (?, ?, ?, ?, ?)", rows)
        self.changed.clear()
        if len(self) > SITES_IN_MEMORY:
            idle = [s for s in self.values() if not (s.busy or s.waiting or s.next_at > now)]
            for site in sorted(idle, key=lambda site: site.asked_at)[: SITES_IN_MEMORY // 4]:
                del self[site.key]
