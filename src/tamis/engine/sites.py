"""What a run knows of each site: its clock, its waiting leases and its record."""

import time
from collections import deque
from dataclasses import dataclass, field

from tamis.engine.lease import Lease
from tamis.net.robots import Robots
from tamis.net.urls import key_of, site_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.store.frontier import save_sites
from tamis.workers.placement import Assignment

SITES_IN_MEMORY = 30_000
LONGEST_REST = 3600


@dataclass(slots=True)
class Server:
    """One origin of a site. `address` is None until it is looked up, or "" behind a proxy."""

    address: str | None = None
    robots: Robots | None = None
    robots_until: float = 0.0
    errand: Lease | None = None  # The lookup, or the request for robots.txt, that is under way.
    failure: tuple[Outcome, str] | None = None


@dataclass(slots=True, eq=False)
class Site:
    """The fields up to `rests_until` are saved. `native` counts the pages in the language.

    `failures` counts the latest requests in a row that failed or were told to slow down, and
    `silence` those that got no answer or a server's error. A site that `is_paused` gets only
    probes. One that is `resting`, for the reason given, gets nothing more in this run.
    """

    key: int
    pages: int = 0
    native: int = 0
    rests_until: float = 0.0
    busy: int = 0
    next_at: float = 0.0
    asked_at: float = 0.0
    alarm: float = 0.0
    pace: float = 0.0
    failures: int = 0
    silence: int = 0
    has_answered: bool = False
    is_paused: bool = False
    resting: str = ""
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
        if site.rests_until > time.time() + LONGEST_REST:  # Saved by a clock that ran ahead.
            site.rests_until = 0.0
        return site

    def of(self, url: str) -> Site:
        return self[key_of(site_of(url))]

    def save(self, now: float) -> None:
        save_sites(self._db, [(s.key, s.pages, s.native, s.rests_until) for s in self.changed])
        self.changed.clear()
        if len(self) > SITES_IN_MEMORY:
            idle = [
                site
                for site in self.values()
                if not (site.busy or site.waiting or site.is_paused or site.next_at > now)
            ]
            for site in sorted(idle, key=lambda site: site.asked_at)[: SITES_IN_MEMORY // 4]:
                del self[site.key]
