"""Letting requests go, site by site: each waits for its site's clock, address and robots.txt."""

import time
from collections import deque
from collections.abc import Iterator

from tamis.engine.lease import NO_RETRIES, Lease, Visit, refusal
from tamis.engine.politeness import Politeness
from tamis.engine.requests import Requests
from tamis.engine.robots import RobotsCache
from tamis.engine.sites import LONGEST_REST, Server, Site, Sites
from tamis.net.guard import is_global
from tamis.net.urls import host_of, is_literal, origin_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.workers.messages import Kind, Result
from tamis.workers.placement import Assignment

# robots.txt has no say over itself, nor over an API that the user has named.
_BEYOND_ROBOTS = (Kind.ROBOTS, Kind.LOOKUP, Kind.API)


class Dispatcher:
    def __init__(
        self, sites: Sites, politeness: Politeness, robots: RobotsCache, requests: Requests
    ) -> None:
        self._sites, self._politeness = sites, politeness
        self.robots, self.requests = robots, requests
        self._with_suspects: set[Site] = set()

    def due(self, now: float) -> list[Site]:
        return self._politeness.due(now)

    def next_due(self, now: float) -> float:
        return self._politeness.next_due(now)

    def is_open(self, key: int, now: float) -> bool:
        if (site := self._sites.get(key)) is None:
            return True
        return not (site.waiting or site.is_paused) and self._politeness.is_free(site, now)

    def is_stalled(self, key: int, now: float) -> bool:
        return (site := self._sites.get(key)) is not None and self._politeness.is_stalled(site, now)

    def enqueue(self, lease: Lease, first: bool = False) -> None:
        site = self._sites.of(lease.url)
        site.waiting = site.waiting or deque()
        site.waiting.appendleft(lease) if first else site.waiting.append(lease)
        if (left := site.rests_until - time.time()) > 0 and not site.resting:
            site.resting = f"it asks for {left:.0f} s more of rest"
        self._politeness.wake(site)

    def release(self, site: Site, now: float, can_isolate: bool) -> Iterator[Lease | Visit]:
        """The site's leases that may be sent now, and those that must be refused."""
        while site.waiting and self._politeness.is_free(site, now):
            if site.is_paused and not _bring_errand_forward(site.waiting):
                break
            lease = site.waiting[0]
            server = self._server(site, lease.url)
            if why := self._objection(site, server, lease):
                yield refusal(site.waiting.popleft(), *why)
                continue
            if lease.kind is Kind.LOOKUP:
                yield site.waiting.popleft()
                continue
            errand = self._errand(server, lease)
            if errand and server.errand:
                break
            if errand and errand.kind is Kind.LOOKUP:
                server.errand = errand
                yield errand
            elif lease.deaths and not can_isolate:
                self._with_suspects.add(site)
                break
            elif self._politeness.has_room(site, server.address or ""):
                server.errand = errand or server.errand
                can_isolate &= not lease.deaths
                lease = errand or site.waiting.popleft()
                lease.address = server.address or ""
                self._politeness.begin(site, lease.address, _crawl_delay(server), now)
                yield lease
            else:
                break
        site.waiting = site.waiting or None

    def answered(self, lease: Lease, result: Result, now: float) -> None:
        site = self._sites.of(lease.url)
        server = site.servers[origin_of(lease.url)]
        self._politeness.end(site, lease.address, _crawl_delay(server), result, now)
        if site.resting and result.outcome is Outcome.SLOW_DOWN:
            site.rests_until = time.time() + min(site.next_at - now, LONGEST_REST)
            self._sites.changed.add(site)

    def settle(self, visit: Visit) -> None:
        """See an errand that has ended. It may be a lookup or a robots.txt that leases wait for."""
        lease, result, _ = visit
        site = self._sites.of(lease.first_url)
        server = site.servers.get(origin_of(lease.first_url))
        if not server or server.errand is not lease:
            return
        server.errand = None
        self._politeness.wake(site)
        if lease.kind is Kind.LOOKUP:
            self._take_address(server, visit)
        else:
            self.robots.settle(server, visit)
            sent_at = time.monotonic() - result.age
            site.next_at = max(site.next_at, sent_at + min(_crawl_delay(server), 10))

    def pause(self, url: str) -> None:
        """Hold back a site's leases, until `resume`."""
        self._sites.of(url).is_paused = True

    def resume(self, url: str, rest: str = "") -> None:
        """With a reason to `rest`, the site's leases are left for a later run."""
        site = self._sites.of(url)
        site.is_paused, site.resting = False, rest or site.resting
        self._politeness.wake(site)

    def forget_failures(self, url: str) -> None:
        """They may have been an outage's doing, so the site gets another chance."""
        site = self._sites.of(url)
        if site.failures and site.rests_until < time.time():
            site.failures, site.resting = 0, ""
        for server in site.servers.values():
            if server.failure and server.failure[0] in DEFERRED:
                server.failure = None

    def assignment_for_render(self, lease: Lease) -> Assignment:
        """A site with cookies should not be drawn away from them by its renders."""
        assignment = self._sites.of(lease.url).assignment
        return Assignment() if assignment.has_cookie else assignment

    def wake_suspects(self) -> None:
        while self._with_suspects:
            self._politeness.wake(self._with_suspects.pop())

    def _server(self, site: Site, url: str) -> Server:
        origin = origin_of(url)
        if not (server := site.servers.get(origin)):
            server = site.servers[origin] = Server()
            if self.requests.proxies.for_url(url):
                server.address = None if self.requests.must_look_up(url) else ""
            elif is_literal(host := host_of(url)):
                server.address = host
            self.robots.load(server, origin)
        if server.robots and time.time() > server.robots_until:
            server.robots = None
        return server

    def _objection(self, site: Site, server: Server, lease: Lease) -> tuple[Outcome, str] | None:
        if site.resting:
            return Outcome.RESTING, site.resting
        is_bound = lease.kind not in _BEYOND_ROBOTS
        if is_bound and server.robots and not server.robots.allows(lease.target or lease.url):
            return Outcome.ROBOTS, ""
        # A robots.txt may redirect to an origin whose own has failed. Only a lookup rules that out.
        return None if lease.kind is Kind.ROBOTS and server.address is not None else server.failure

    def _errand(self, server: Server, lease: Lease) -> Lease | None:
        """What must be found out before a lease may go."""
        if server.address is None:
            is_optional = bool(self.requests.proxies.for_url(lease.url))
            attempts = NO_RETRIES * is_optional
            return Lease(lease.url, Kind.LOOKUP, is_errand=True, attempts=attempts)
        if server.robots is None and lease.kind not in _BEYOND_ROBOTS:
            url = f"{origin_of(lease.url)}/robots.txt"
            return Lease(url, Kind.ROBOTS, guessed=lease.guessed, is_errand=True)
        return None

    def _take_address(self, server: Server, visit: Visit) -> None:
        """Behind a proxy, a name that is unknown here may still be known there."""
        lease, result, _ = visit
        addresses = result.detail.split() if result.outcome is Outcome.ANSWERED else []
        if self.requests.proxies.for_url(lease.url):
            if private := [address for address in addresses if not is_global(address)]:
                server.failure = (Outcome.PRIVATE_ADDRESS, private[0])
            elif result.outcome is not Outcome.KILLED_WORKERS:
                server.address = ""
        elif addresses:
            server.address = addresses[0]
        elif result.outcome is not Outcome.KILLED_WORKERS:
            server.failure = (result.outcome, result.detail)


def _bring_errand_forward(waiting: deque[Lease]) -> bool:
    """A paused site still gets probes, and the lookups and robots.txt that they may wait for."""
    errands = [lease for lease in waiting if lease.is_probe or not lease.cost]
    if errands:
        waiting.remove(first := min(errands, key=lambda lease: lease.cost))
        waiting.appendleft(first)
    return bool(errands)


def _crawl_delay(server: Server) -> float:
    return server.robots.delay if server.robots else 0.0
