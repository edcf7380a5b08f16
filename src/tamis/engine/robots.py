"""Each origin's robots.txt: what its answer allows, and how long that is remembered."""

import time

from tamis.engine.lease import Visit
from tamis.engine.sites import Server
from tamis.net.robots import CACHE_SECONDS, parse_robots
from tamis.net.urls import origin_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.store.database import Database
from tamis.store.frontier import save_robots

_UNREACHABLE = (
    Outcome.NO_CONNECTION,
    Outcome.NO_SUCH_HOST,
    Outcome.BAD_CERTIFICATE,
    Outcome.TIMEOUT,
    Outcome.PRIVATE_ADDRESS,
)


class RobotsCache:
    """`sitemaps` holds each origin with the sitemaps that it names, until they are queued."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.sitemaps: list[tuple[str, list[str]]] = []

    def load(self, server: Server, origin: str) -> None:
        saved = self._db.execute("SELECT * FROM robots WHERE origin = ?", (origin,)).fetchone()
        if saved and 0 <= time.time() - saved["fetched_at"] < CACHE_SECONDS:
            self._apply(server, origin, saved["text"], saved["fetched_at"])

    def settle(self, server: Server, visit: Visit) -> None:
        """RFC 9309: if there is no file, all is allowed; if it cannot be reached, nothing is."""
        result, origin = visit.result, origin_of(visit.lease.first_url)
        if result.outcome in _UNREACHABLE:
            server.failure = (result.outcome, result.detail)
        elif result.outcome in (*DEFERRED, Outcome.KILLED_WORKERS, Outcome.RESTING):
            server.failure = (Outcome.ROBOTS_UNAVAILABLE, result.outcome)
        else:
            text, now = result.payload or "", time.time()
            self._apply(server, origin, text, now)
            if _is_from_the_site(visit):
                save_robots(self._db, origin, now, text)

    def _apply(self, server: Server, origin: str, text: str, fetched_at: float) -> None:
        server.robots, server.robots_until = parse_robots(text), fetched_at + CACHE_SECONDS
        if server.robots.sitemaps:
            self.sitemaps.append((origin, server.robots.sitemaps))


def _is_from_the_site(visit: Visit) -> bool:
    """A refusal, a page or a detour may be a wall's answer, with the real file behind it."""
    lease, result, _ = visit
    has_rules = "user-agent" in (result.payload or "").lower()
    is_plain = result.outcome in (Outcome.ANSWERED, Outcome.NOT_FOUND) and not result.page
    is_bare = not (result.payload or "").strip() and lease.url.endswith("/robots.txt")
    return is_plain and (has_rules or is_bare)
