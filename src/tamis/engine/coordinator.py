"""The one loop that decides. It takes leases from an agenda and sees each through to its end."""

import heapq
import itertools
import time
from collections.abc import Callable
from typing import Protocol

from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import Lease, Visit
from tamis.engine.report import Report
from tamis.net.robots import ROBOTS_REDIRECTS
from tamis.net.urls import LONGEST_URL, normalize, redirect_target
from tamis.outcomes import PASSING, Outcome
from tamis.workers.messages import Kind, Result, Task
from tamis.workers.placement import Assignment
from tamis.workers.pool import WorkerPool

MOST_REDIRECTS = 10
ATTEMPTS = 3
RETRY_SECONDS = 0.4
YOUNG_SECONDS = 0.3
WINDOW_A_WORKER = 64
IN_FLIGHT_A_WORKER = 400


class Agenda(Protocol):
    """What to ask for: a crawl's frontier, or a refresh's stale pages."""

    def window(self, remaining: int) -> int:
        """How many requests it is wise to have under way."""

    def take(self, dispatcher: Dispatcher, remaining: int, now: float) -> Lease | None:
        """The best lease whose site is open, if there is one worth having."""

    def reopen(self, site: int) -> None:
        """A site that was not open now is."""

    def redirect(self, lease: Lease, url: str) -> bool:
        """Whether a lease should go on to `url`."""

    def hand_back(self, lease: Lease) -> None:
        """The budget ran out before a lease could end."""

    def settle(self, visits: list[Visit]) -> None: ...

    def is_done(self) -> bool: ...


class Coordinator:
    """The budget is set aside when a request is queued, so it is never exceeded.

    Only young leases count toward the agenda's window, so slow sites never hold up the others.
    """

    def __init__(
        self, agenda: Agenda, dispatcher: Dispatcher, pool: WorkerPool, report: Report
    ) -> None:
        self._agenda, self._dispatcher, self._pool, self._report = agenda, dispatcher, pool, report
        self._ids = itertools.count(1)
        self._flying: dict[int, tuple[Lease, Task]] = {}
        self._young: dict[Lease, float] = {}
        self._later: list[tuple[float, int, Lease]] = []
        self._ended: list[Visit] = []
        self._open: set[Lease] = set()
        self._set_aside = 0
        self.before_recording: Callable[[Visit], bool] = lambda visit: True
        self.has_room: Callable[[int], bool] = lambda workers: True

    @property
    def remaining(self) -> int:
        return self._report.budget - self._report.requests - self._set_aside

    @property
    def is_finished(self) -> bool:
        return (
            not self._open and not self._ended and (self.remaining <= 0 or self._agenda.is_done())
        )

    def step(self) -> None:
        """Send what may be sent, wait briefly for results, and hand the ended leases back."""
        now = time.monotonic()
        while self._later and self._later[0][0] <= now:
            self._dispatcher.enqueue(heapq.heappop(self._later)[2], first=True)
        self._release(now)
        self._take(now)
        due = min(self._dispatcher.next_due(now), self._later[0][0] if self._later else now + 1)
        results, lost = self._pool.collect(0 if self._ended else min(max(due - now, 0), 0.02))
        now = time.monotonic()
        for result in results:
            self._receive(result, now)
        for task in lost:
            self._receive(Result(task.id, Outcome.KILLED_WORKERS), now)
        if self._ended:
            visits, self._ended = self._ended, []
            self._agenda.settle(visits)

    def begin(self, lease: Lease) -> None:
        self._open.add(lease)
        self._queue(lease)

    def compute(self, lease: Lease, payload: object, assignment: Assignment) -> None:
        """Have a worker do a task that needs no request."""
        self._open.add(lease)
        task = Task(next(self._ids), lease.kind, payload=payload)
        self._flying[task.id] = (lease, task)
        self._pool.submit(task, assignment)

    def record(self, visit: Visit) -> None:
        self._ended.append(visit)

    def _take(self, now: float) -> None:
        while self._young and next(iter(self._young.values())) < now - YOUNG_SECONDS:
            del self._young[next(iter(self._young))]
        workers = len(self._pool)
        window = min(self._agenda.window(self.remaining), WINDOW_A_WORKER * workers)
        while (
            len(self._young) < window
            and len(self._flying) < IN_FLIGHT_A_WORKER * workers
            and self.remaining > 0
            and (not self._open or self.has_room(workers))
            and (lease := self._agenda.take(self._dispatcher, self.remaining, now))
        ):
            self._young[lease] = now
            self.begin(lease)
            self._release(now)

    def _release(self, now: float) -> None:
        for site in self._dispatcher.due(now):
            for item in self._dispatcher.release(site, now, self._pool.can_isolate):
                if isinstance(item, Visit):
                    self._set_aside -= _costs(item.lease)
                    self._conclude(*item, now, was_sent=False)
                else:
                    self._send(item, site.assignment)
            if self._dispatcher.is_open(site.key, now):
                self._agenda.reopen(site.key)

    def _send(self, lease: Lease, assignment: Assignment) -> None:
        self._open.add(lease)
        self._set_aside -= _costs(lease)
        self._report.requests += _costs(lease)
        request = None if lease.kind is Kind.ADDRESS else self._dispatcher.requests.make(lease)
        task = Task(next(self._ids), lease.kind, request, lease.url, not lease.is_hurried)
        self._flying[task.id] = (lease, task)
        assignment.topic = lease.lane
        self._pool.submit(task, assignment, alone=lease.deaths > 0)

    def _receive(self, result: Result, now: float) -> None:
        lease, task = self._flying.pop(result.id)
        self._report.bytes += result.response.size
        if task.request:
            self._dispatcher.answered(lease, result, now)
        if lease.deaths:
            self._dispatcher.wake_suspects()
        self._conclude(lease, result, now, was_sent=task.request is not None)

    def _conclude(self, lease: Lease, result: Result, now: float, was_sent: bool) -> None:
        """Try again, follow a redirect, or end the lease."""
        if was_sent and result.outcome is Outcome.KILLED_WORKERS and not lease.deaths:
            lease.deaths += 1
            self._queue(lease)
        elif was_sent and result.outcome in PASSING and self._may_retry(lease, result):
            lease.attempts += 1
            self._queue(lease, now + RETRY_SECONDS * lease.attempts)
        elif was_sent and result.outcome is Outcome.REDIRECTED and self._follow(lease, result):
            self._queue(lease)
        else:
            self._end(lease)
            if lease.then:
                lease.then(result)
            elif self.before_recording(visit := Visit(lease, result)):
                self.record(visit)

    def _may_retry(self, lease: Lease, result: Result) -> bool:
        """A guess at https that finds nobody there gives way to http at once."""
        unanswered = result.outcome in (Outcome.NO_CONNECTION, Outcome.TIMEOUT)
        affordable = self.remaining >= _costs(lease)
        return lease.attempts < ATTEMPTS - 1 and affordable and not (lease.guessed and unanswered)

    def _follow(self, lease: Lease, result: Result) -> bool:
        """An address may come twice in a chain: a site may set a cookie and send us back."""
        location = result.response.headers.get("location", "")
        target = redirect_target(lease.target or lease.url, location)
        url = target and normalize(target)
        most = ROBOTS_REDIRECTS if lease.kind is Kind.ROBOTS else MOST_REDIRECTS
        chain = [*lease.chain, lease.url]
        if not target or not url or len(target) > LONGEST_URL:
            result.outcome, result.detail = Outcome.BAD_REDIRECT, location[:200]
        elif len(chain) > most or chain.count(url) >= 2:
            result.outcome = Outcome.TOO_MANY_REDIRECTS
        elif url in chain or self._may_redirect(lease, url):
            lease.url, lease.target, lease.chain = url, target, chain
            lease.attempts, lease.guessed, lease.validators = 0, False, []
            return True
        else:
            result.detail = url
        return False

    def _may_redirect(self, lease: Lease, url: str) -> bool:
        if lease.may_go_to:
            return lease.may_go_to(url)
        return lease.then is not None or self._agenda.redirect(lease, url)

    def _queue(self, lease: Lease, when: float = 0.0) -> None:
        """With no budget left the lease is handed back, so its address stays pending."""
        if self.remaining < _costs(lease):
            self._end(lease)
            if lease.then:
                lease.then(Result(0, Outcome.NO_BUDGET))
            else:
                self._agenda.hand_back(lease)
            return
        self._set_aside += _costs(lease)
        if when:
            heapq.heappush(self._later, (when, next(self._ids), lease))
        else:
            self._dispatcher.enqueue(lease, first=not _costs(lease))

    def _end(self, lease: Lease) -> None:
        self._open.discard(lease)
        self._young.pop(lease, None)


def _costs(lease: Lease) -> bool:
    return lease.kind not in (Kind.ROBOTS, Kind.ADDRESS)
