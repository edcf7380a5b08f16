"""When a site may be asked: one clock a site, back-off, and a cap for each IP address.

This is pure: the time is passed in.
"""

import heapq
from collections import Counter, deque

from tamis.engine.sites import Site
from tamis.net.http import retry_after
from tamis.outcomes import DEFERRED, Outcome
from tamis.workers.messages import Result

PER_ADDRESS = 8
LONGEST_WAIT = 120.0
LONGEST_BACKOFF = 16.0
FAILURES_TO_REST = 9
STALLED_SECONDS = 2.0
SILENT_GAP = 0.15

_SITE_FAILURES = (Outcome.SLOW_DOWN, Outcome.TIMEOUT, Outcome.NO_CONNECTION)


def is_unanswered(result: Result) -> bool:
    """Whether a request failed as it would in an outage of its site or of the network."""
    return result.outcome in DEFERRED and result.response.status != 429


class Politeness:
    """A site that must be left for longer than `LONGEST_WAIT` rests until a later run."""

    def __init__(self, delay: float, per_site: int) -> None:
        self._delay, self._per_site = delay, per_site
        self._alarms: list[tuple[float, int, Site]] = []
        self._at_address: Counter[str] = Counter()
        self._queued_at_address: dict[str, deque[Site]] = {}
        self._woken: dict[Site, None] = {}

    def is_free(self, site: Site, now: float) -> bool:
        """If it is not, `due` will name the site when that may have changed."""
        if site.resting:
            return True
        if site.next_at > now and site.alarm != site.next_at:
            site.alarm = site.next_at
            heapq.heappush(self._alarms, (site.next_at, id(site), site))
        return site.busy < self._per_site and site.next_at <= now

    def has_room(self, site: Site, address: str) -> bool:
        if self._at_address[address] < PER_ADDRESS:
            return True
        self._queued_at_address.setdefault(address, deque()).append(site)
        return False

    def is_stalled(self, site: Site, now: float) -> bool:
        """Whether it is slower than the delay alone would make it, so not worth waiting for."""
        behind = now - site.asked_at if site.busy else site.next_at - site.asked_at
        return (
            bool(site.resting or site.failures or site.is_paused)
            or behind > self._delay + STALLED_SECONDS
        )

    def begin(self, site: Site, address: str, crawl_delay: float, now: float) -> None:
        site.busy += 1
        site.asked_at, site.next_at = now, now + self._gap(site, crawl_delay)
        if self._per_site > 1:
            site.assignment.delay = max(self._delay, crawl_delay)
        if address:
            self._at_address[address] += 1

    def end(self, site: Site, address: str, crawl_delay: float, result: Result, now: float) -> None:
        """The delay counts from when the request really went out, however long it was queued."""
        site.busy -= 1
        self.wake(site)
        self._leave(address)
        outcome = result.outcome
        site.failures = site.failures + 1 if outcome in _SITE_FAILURES else 0
        site.silence = site.silence + 1 if is_unanswered(result) else 0
        site.has_answered |= outcome in (Outcome.STORED, Outcome.UNCHANGED)
        if outcome is Outcome.SLOW_DOWN:
            site.pace = min(max(2 * site.pace, 0.5), LONGEST_BACKOFF)
            asked = retry_after(result.response.headers)
            site.next_at = max(site.next_at, now + max(asked, self._gap(site, crawl_delay)))
        else:
            site.pace = 0.7 * site.pace if site.pace > 0.02 else 0.0
            site.next_at = max(site.next_at, now - result.age + self._gap(site, crawl_delay))
        # A site that was answering and has fallen silent is waited for, as in any outage.
        is_awaited = site.has_answered and site.silence
        if site.next_at - now > max(LONGEST_WAIT, self._delay):
            site.resting = f"it asks for {site.next_at - now:.0f} s of rest"
        elif site.failures >= FAILURES_TO_REST and not is_awaited:
            site.resting = f"{site.failures} requests in a row failed ({outcome})"

    def wake(self, site: Site) -> None:
        self._woken[site] = None

    def due(self, now: float) -> list[Site]:
        """The sites that may have become free since the last call."""
        while self._alarms and self._alarms[0][0] <= now:
            self.wake(heapq.heappop(self._alarms)[2])
        woken, self._woken = list(self._woken), {}
        return woken

    def next_due(self, now: float) -> float:
        if self._woken:
            return now
        return self._alarms[0][0] if self._alarms else float("inf")

    def _gap(self, site: Site, crawl_delay: float) -> float:
        """Failures come back at once, and would spend the budget before an outage is noticed."""
        return max(self._delay, crawl_delay, site.pace, SILENT_GAP * (site.silence > 2))

    def _leave(self, address: str) -> None:
        if not address:
            return
        self._at_address[address] -= 1
        queued = self._queued_at_address.get(address, deque())
        # One that is woken may have nothing to ask for, so the last to leave wakes them all.
        for _ in range(min(len(queued), 2) if self._at_address[address] else len(queued)):
            self.wake(queued.popleft())
        if not self._at_address[address]:
            del self._at_address[address]
            self._queued_at_address.pop(address, None)
