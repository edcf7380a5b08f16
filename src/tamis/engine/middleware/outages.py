"""Waiting out an outage of one site, or of the whole network.

A failure alone does not say whose fault it is. So the lease is held, and a probe asks for something
that answered before. If that fails too, there is an outage: nothing more is sent but probes, ever
further apart, and the held leases go again when one is answered.
"""

from dataclasses import dataclass, field

from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import ATTEMPTS, NO_RETRIES, Lease, Visit
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.politeness import is_unanswered
from tamis.engine.report import Report
from tamis.engine.sites import SITES_IN_MEMORY, Sites
from tamis.net.urls import origin_of, site_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.workers.messages import Kind, Result

LONGEST_OUTAGE = 60.0
LONGEST_COLD_OUTAGE = 4.0  # When nothing has answered in this run yet.
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 8.0
FAILURES_TO_DOUBT = 8
LANDMARKS = 3

_NETWORK = "the network"
_RECENT = "SELECT url FROM pages WHERE version AND site != '' ORDER BY id DESC LIMIT 200"


@dataclass(eq=False)
class _Outage:
    """`name` is a site, or `_NETWORK`. Probes take the `landmarks` in turn."""

    name: str
    landmarks: list[str]
    since: float
    held: list[Visit] = field(default_factory=list)
    failed_probes: int = 0
    probe_at: float | None = 0.0  # None while a probe is under way.


class Outages(Middleware):
    """`is_cut_off` is set once the network has been waited for in vain."""

    def __init__(self, db: Database, sites: Sites, dispatcher: Dispatcher, report: Report) -> None:
        self._db, self._sites, self._dispatcher, self._report = db, sites, dispatcher, report
        self._answered: dict[str, str] = {}  # For each origin, the last address that gave a page.
        self._outages: dict[str, _Outage] = {}
        self._probes: dict[Lease, _Outage] = {}
        self._unexplained: list[Visit] = []
        self._retried: set[Lease] = set()
        self.has_given_up = self.is_cut_off = False

    @property
    def is_busy(self) -> bool:
        return bool(self._outages)

    def has_room(self, workers: int, remaining: int) -> bool:
        return _NETWORK not in self._outages

    def review(self, visit: Visit, now: float) -> Steps:
        lease, result, _ = visit
        if outage := self._probes.pop(lease, None):
            return self._probed(outage, result, now)
        if not is_unanswered(result):
            return self._heard(visit) if result.response.status and lease.cost else (visit,)
        if lease.is_errand or lease.guessed or self.is_cut_off:
            return (visit,)
        if landmark := self._answered.get(origin_of(lease.url)):
            return self._doubt_site(visit, landmark, now)
        if result.response.status in (500, 501):  # Somebody is there.
            return (visit,)
        if lease in self._retried:
            self._retried.remove(lease)
            return (visit,)
        outage = self._outages.get(_NETWORK)
        (outage.held if outage else self._unexplained).append(visit)
        return ()

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        steps: list[Visit | Lease] = []
        if len(self._unexplained) >= (1 if is_idle else FAILURES_TO_DOUBT):
            held, self._unexplained = self._unexplained, []
            if landmarks := self._network_landmarks():
                self._outages[_NETWORK] = _Outage(_NETWORK, landmarks, now, held)
            else:
                steps += held
        for outage in self._outages.values():
            if outage.probe_at is not None and now >= outage.probe_at:
                steps.append(self._probe(outage))
        return steps

    def close(self) -> list[Visit]:
        held = [visit for outage in self._outages.values() for visit in outage.held]
        self.has_given_up |= any(outage.failed_probes for outage in self._outages.values())
        return [*self._unexplained, *held]

    def _heard(self, visit: Visit) -> Steps:
        """The network works, so the failures before this answer were their sites' own."""
        lease, result, _ = visit
        self._retried.discard(lease)
        if result.outcome in (Outcome.STORED, Outcome.UNCHANGED):
            self._answered.pop(origin := origin_of(lease.url), None)
            self._answered[origin] = lease.url
            if len(self._answered) > SITES_IN_MEMORY:
                del self._answered[next(iter(self._answered))]
        failed, self._unexplained = self._unexplained, []
        return (*failed, visit)

    def _doubt_site(self, visit: Visit, landmark: str, now: float) -> Steps:
        """A 500 is most often one page's own fault, so it takes two addresses in a row."""
        lease, result, _ = visit
        name = site_of(lease.url)
        if name not in self._outages:
            enough = 2 * ATTEMPTS if result.response.status == 500 else 1
            if self._sites.of(lease.url).silence < enough or lease in self._retried:
                self._retried.discard(lease)
                return (visit,)
            self._outages[name] = _Outage(name, [landmark], now)
            self._dispatcher.pause(lease.url)
        self._outages[name].held.append(visit)
        return ()

    def _network_landmarks(self) -> list[str]:
        """The robots.txt of origins that have answered, lately or in an earlier run."""
        stored = (origin_of(url) for (url,) in self._db.execute(_RECENT))
        origins = dict.fromkeys(reversed(self._answered) if self._answered else stored)
        return [f"{origin}/robots.txt" for origin in list(origins)[:LANDMARKS]]

    def _probe(self, outage: _Outage) -> Lease:
        url = outage.landmarks[outage.failed_probes % len(outage.landmarks)]
        kind = Kind.ROBOTS if outage.name == _NETWORK else Kind.PAGE
        self._dispatcher.forget_failures(url)
        probe = Lease(url, kind, is_errand=True, is_probe=True, attempts=NO_RETRIES)
        self._probes[probe], outage.probe_at = outage, None
        return probe

    def _probed(self, outage: _Outage, result: Result, now: float) -> Steps:
        if result.outcome in (Outcome.NO_BUDGET, Outcome.RESTING):
            return self._end(outage)
        if not is_unanswered(result):
            return self._recover(outage)
        if now < outage.since + (LONGEST_OUTAGE if self._answered else LONGEST_COLD_OUTAGE):
            outage.probe_at = now + min(FIRST_PAUSE * 2**outage.failed_probes, LONGEST_PAUSE)
            outage.failed_probes += 1
            return ()
        why = f"nothing answered for {now - outage.since:.0f} s ({result.outcome})"
        self._report.block(outage.name, f"{why}. Run the command again when it is back.")
        self.has_given_up = True
        self.is_cut_off |= outage.name == _NETWORK and len(outage.held) >= FAILURES_TO_DOUBT
        return self._end(outage, why)

    def _recover(self, outage: _Outage) -> Steps:
        """A site's outage may have ended just before the first probe, so it gets one more try."""
        held = self._end(outage)
        if outage.name == _NETWORK and not outage.failed_probes:
            return held
        for lease, _, _ in held:
            self._dispatcher.forget_failures(lease.url)
            lease.attempts = 0 if outage.failed_probes else NO_RETRIES
            self._retried.add(lease)
        return [lease for lease, _, _ in held]

    def _end(self, outage: _Outage, rest: str = "") -> list[Visit]:
        del self._outages[outage.name]
        if outage.name != _NETWORK:
            self._dispatcher.resume(outage.landmarks[0], rest)
        return outage.held
