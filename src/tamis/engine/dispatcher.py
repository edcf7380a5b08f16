"""The gate that every request passes: the site's clock, its address, and its robots.txt."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.politeness import Politeness
from tamis.engine.requests import Requests
from tamis.engine.sites import Server, Site, Sites
from tamis.net.robots import CACHE_SECONDS, parse_robots
from tamis.net.urls import host_of, is_literal, key_of, origin_of, site_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.store.database import Database
from tamis.workers.messages import Kind, Result

_UNREACHABLE = (
    Outcome.NO_CONNECTION,
    Outcome.NO_SUCH_HOST,
    Outcome.BAD_CERTIFICATE,
    Outcome.TIMEOUT,
)


class Dispatcher:
    """Leases wait here, site by site. `on_sitemaps` hears of those that a robots.txt names."""

    def __init__(
        self, db: Database, sites: Sites, politeness: Politeness, requests: Requests
    ) -> None:
        self._db, self._sites, self._politeness, self.requests = db, sites, politeness, requests
        self._with_suspects: set[Site] = set()
        self.due, self.next_due = politeness.due, politeness.next_due
        self.on_sitemaps: Callable[[str, list[str]], None] = lambda origin, urls: None

    def is_open(self, key: int, now: float) -> bool:
        site = self._sites.get(key)
        return site is None or (not site.waiting and self._politeness.is_free(site, now))

    def is_stalled(self, key: int, now: float) -> bool:
        return (site := self._sites.get(key)) is not None and self._politeness.is_stalled(site, now)

    def enqueue(self, lease: Lease, first: bool = False) -> None:
        site = self._site_of(lease)
        site.waiting = site.waiting or deque()
        site.waiting.appendleft(lease) if first else site.waiting.append(lease)
        if (left := site.rests_until - time.time()) > 0 and not site.resting:
            site.resting = (Outcome.SLOW_DOWN, f"the site asks for {left:.0f} s more of rest")
        self._politeness.wake(site)

    def release(self, site: Site, now: float, can_isolate: bool) -> Iterator[Lease | Visit]:
        """The site's leases that may be sent now, and those that must be refused."""
        while site.waiting and self._politeness.is_free(site, now):
            lease = site.waiting[0]
            server = self._server(site, lease.url)
            if why := site.resting or self._objection(server, lease):
                yield refusal(site.waiting.popleft(), *why)
                continue
            errand = None if lease.kind is Kind.ROBOTS else self._errand(site, server, lease)
            if errand and server.is_asking:
                break
            if errand and errand.kind is Kind.ADDRESS:
                server.is_asking = True
                yield errand
            elif lease.deaths and not can_isolate:
                self._with_suspects.add(site)
                break
            elif self._politeness.has_room(site, server.address or ""):
                server.is_asking |= errand is not None
                can_isolate &= not lease.deaths
                lease = errand or site.waiting.popleft()
                lease.address = server.address or ""
                self._politeness.begin(site, lease.address, _crawl_delay(server), now)
                yield lease
            else:
                break
        site.waiting = site.waiting or None

    def answered(self, lease: Lease, result: Result, now: float) -> None:
        site = self._site_of(lease)
        server = site.servers[origin_of(lease.url)]
        self._politeness.end(site, lease.address, _crawl_delay(server), result, now)
        if site.resting and site.resting[0] is Outcome.SLOW_DOWN:
            site.rests_until = time.time() + site.next_at - now
            self._sites.changed.add(site)

    def wake_suspects(self) -> None:
        while self._with_suspects:
            self._politeness.wake(self._with_suspects.pop())

    def _site_of(self, lease: Lease) -> Site:
        return self._sites[key_of(site_of(lease.url))]

    def _server(self, site: Site, url: str) -> Server:
        origin = origin_of(url)
        if not (server := site.servers.get(origin)):
            server = site.servers[origin] = Server()
            if self.requests.proxies.for_url(url):
                server.address = ""
            elif is_literal(host := host_of(url)):
                server.address = host
            saved = self._db.execute("SELECT * FROM robots WHERE origin = ?", (origin,)).fetchone()
            if saved and 0 <= time.time() - saved["fetched_at"] < CACHE_SECONDS:
                self._learn(server, origin, saved["text"], saved["fetched_at"])
        if server.robots and time.time() > server.robots_until:
            server.robots = None
        return server

    def _objection(self, server: Server, lease: Lease) -> tuple[Outcome, str] | None:
        if lease.kind is Kind.ROBOTS or (lease.is_invited and not server.failure):
            return None
        if server.robots and not server.robots.allows(lease.target or lease.url):
            return Outcome.ROBOTS, ""
        return server.failure

    def _errand(self, site: Site, server: Server, lease: Lease) -> Lease | None:
        """What must be found out before a lease may go."""
        if server.address is None:
            return Lease(lease.url, Kind.ADDRESS, then=partial(self._on_address, site, server))
        if server.robots is None and not lease.is_invited:
            origin = origin_of(lease.url)
            then = partial(self._on_robots, site, server, origin)
            return Lease(f"{origin}/robots.txt", Kind.ROBOTS, guessed=lease.guessed, then=then)
        return None

    def _on_address(self, site: Site, server: Server, result: Result) -> None:
        server.is_asking = False
        if result.outcome is Outcome.STORED:
            server.address = result.detail
        elif result.outcome is not Outcome.KILLED_WORKERS:
            server.failure = (result.outcome, result.detail)
        self._politeness.wake(site)

    def _on_robots(self, site: Site, server: Server, origin: str, result: Result) -> None:
        """RFC 9309: if there is no file, all is allowed; if it cannot be reached, nothing is."""
        server.is_asking = False
        self._politeness.wake(site)
        if result.outcome in (*_UNREACHABLE, Outcome.PRIVATE_ADDRESS):
            server.failure = (result.outcome, result.detail)
        elif result.outcome in DEFERRED or result.outcome is Outcome.KILLED_WORKERS:
            server.failure = (Outcome.ROBOTS_UNAVAILABLE, result.outcome)
        else:
            text, now = result.payload or "", time.time()
            self._db.execute("INSERT OR REPLACE INTO robots VALUES (?, ?, ?)", (origin, now, text))
            self._learn(server, origin, text, now)
            sent_at = time.monotonic() - result.age
            site.next_at = max(site.next_at, sent_at + min(_crawl_delay(server), 10))

    def _learn(self, server: Server, origin: str, text: str, fetched_at: float) -> None:
        server.robots, server.robots_until = parse_robots(text), fetched_at + CACHE_SECONDS
        if server.robots.sitemaps:
            self.on_sitemaps(origin, server.robots.sitemaps)


def _crawl_delay(server: Server) -> float:
    return server.robots.delay if server.robots else 0.0
