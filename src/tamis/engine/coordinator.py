"""The one loop that decides. It takes leases from an agenda and sees each through to its end."""

import heapq
import itertools
import time
from collections.abc import Sequence
from typing import Protocol

from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import ATTEMPTS, Lease, Visit, refusal
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.report import Report
from tamis.net.robots import ROBOTS_REDIRECTS
from tamis.net.urls import LONGEST_URL, normalize, redirect_target
from tamis.outcomes import PASSING, Outcome
from tamis.workers.messages import Kind, Result, Task
from tamis.workers.placement import Assignment
from tamis.workers.pool import WorkerPool

MOST_REDIRECTS = 10
RETRY_SECONDS = 0.4
YOUNG_SECONDS = 0.3
YOUNG_LAGS = 2
LAG_WEIGHT = 0.05
WINDOW_A_WORKER = 64
IN_FLIGHT_A_WORKER = 400


class Agenda(Protocol):
    """What to ask for: a crawl's frontier, or a refresh's stale pages."""

    def window(self, remaining: int) -> int:
        """How many requests it is wise to have under way."""

    def take(self, remaining: int, now: float) -> Lease | None:
        """The best lease whose site is open, if there is one worth having."""

    def has_plenty(self, remaining: int) -> bool:
        """Whether the next leases may as well be taken before the last ones are settled."""

    def reopen(self, site: int) -> None:
        """A site that was not open now is."""

    def redirect(self, lease: Lease, url: str) -> bool:
        """Whether a lease should go on to `url`."""

    def settle(self, visits: list[Visit]) -> None:
        """Record ended leases. Those that ran out of budget, or whose site rests, stay pending."""

    def flush(self) -> bool:
        """Nothing else is going on, so record what was held back. False if there was nothing."""

    def is_done(self) -> bool: ...

    def checkpoint(self, in_full: bool) -> None:
        """A commit is coming. Now and then it is `in_full`, with what is costly to save."""


class Coordinator:
    """The budget is set aside when a request is queued, so it is never exceeded.

    Only young leases count toward the agenda's window, so slow sites never hold up the others.
    Waiting for a busy or starting worker makes none old, since more would only queue behind it.
    `_lag` is how much longer requests have lately taken than their downloads.
    """

    def __init__(
        self,
        agenda: Agenda,
        dispatcher: Dispatcher,
        middlewares: Sequence[Middleware],
        pool: WorkerPool,
        report: Report,
    ) -> None:
        self._agenda, self._dispatcher, self._middlewares = agenda, dispatcher, middlewares
        self._pool, self._report = pool, report
        self._ids = itertools.count(1)
        self._flying: dict[int, tuple[Lease, Task, float]] = {}
        self._lag = 0.0
        self._young: dict[Lease, float] = {}
        self._later: list[tuple[float, int, Lease]] = []
        self._ended: list[Visit] = []
        self._open: set[Lease] = set()
        self._set_aside = 0

    @property
    def remaining(self) -> int:
        return self._report.budget - self._report.requests - self._set_aside

    def step(self) -> bool:
        """Send what may be sent, wait briefly for results, and settle. False if all is done."""
        now = time.monotonic()
        is_idle = self._is_idle()
        for stage, middleware in enumerate(self._middlewares, 1):
            self._route(middleware.tick(now, self.remaining, is_idle), stage, now)
            is_idle = is_idle and self._is_idle() and not middleware.is_busy
        if is_idle:
            return self._agenda.flush()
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
        if self._ended and self._agenda.has_plenty(self.remaining):  # No worker need wait.
            self._release(now)
            self._take(now)
            self._pool.send()
        self._settle()
        return True

    def close(self) -> None:
        """The leases that are still under way simply stay pending."""
        for middleware in self._middlewares:
            self._ended += middleware.close()
        self._settle()

    def _is_idle(self) -> bool:
        return not (self._open or self._ended) and (self.remaining <= 0 or self._agenda.is_done())

    def _settle(self) -> None:
        if self._ended:
            visits, self._ended = self._ended, []
            self._agenda.settle(visits)

    def _route(self, steps: Steps, stage: int, now: float) -> None:
        """Begin each lease, and pass each visit through the middlewares from `stage` on."""
        for step in steps:
            if isinstance(step, Lease):
                self._begin(step, now)
            elif stage < len(self._middlewares):
                self._route(self._middlewares[stage].review(step, now), stage + 1, now)
            elif not step.lease.is_errand:
                self._ended.append(step)

    def _begin(self, lease: Lease, now: float) -> None:
        self._open.add(lease)
        if lease.kind in (Kind.RENDER, Kind.MAP):  # It makes no request, so it waits for no site.
            task = Task(next(self._ids), lease.kind, payload=lease.payload)
            self._flying[task.id] = (lease, task, now)
            if lease.kind is Kind.RENDER:
                self._pool.submit(task, self._dispatcher.assignment_for_render(lease))
            else:
                self._pool.submit(task, Assignment())
        else:
            self._queue(lease, now)

    def _take(self, now: float) -> None:
        since = now - max(YOUNG_SECONDS, YOUNG_LAGS * self._lag)
        while self._young and max(next(iter(self._young.values())), self._pool.up_since) < since:
            del self._young[next(iter(self._young))]
        workers = len(self._pool)
        window = min(self._agenda.window(self.remaining), WINDOW_A_WORKER * workers)
        while (
            len(self._young) < window
            and len(self._flying) < IN_FLIGHT_A_WORKER * workers
            and (remaining := self.remaining) > 0
            and all(each.has_room(workers, remaining) for each in self._middlewares)
            and (lease := self._agenda.take(remaining, now))
        ):
            self._young[lease] = now
            self._begin(lease, now)
            self._release(now)

    def _release(self, now: float) -> None:
        for site in self._dispatcher.due(now):
            for step in self._dispatcher.release(site, now, self._pool.can_isolate):
                if isinstance(step, Visit):
                    self._set_aside -= step.lease.cost
                    self._end(step, now)
                else:
                    self._send(step, site.assignment, now)
            if self._dispatcher.is_open(site.key, now):
                self._agenda.reopen(site.key)

    def _send(self, lease: Lease, assignment: Assignment, now: float) -> None:
        self._open.add(lease)
        self._set_aside -= lease.cost
        self._report.requests += lease.cost
        request = None if lease.kind is Kind.LOOKUP else self._dispatcher.requests.make(lease)
        task = Task(next(self._ids), lease.kind, request, lease.url, lease.with_contexts)
        self._flying[task.id] = (lease, task, now)
        assignment.topic = lease.lane
        self._pool.submit(task, assignment, alone=lease.deaths > 0)

    def _receive(self, result: Result, now: float) -> None:
        """Try again, follow a redirect, or end the lease."""
        lease, task, sent_at = self._flying.pop(result.id)
        self._report.bytes += result.response.size
        if task.request:
            self._dispatcher.answered(lease, result, now)
        if task.request and result.page:
            self._lag += LAG_WEIGHT * (now - sent_at - result.response.seconds - self._lag)
        if lease.deaths:
            self._dispatcher.wake_suspects()
        if task.request and result.outcome is Outcome.KILLED_WORKERS and not lease.deaths:
            lease.deaths += 1
            self._queue(lease, now)
        elif result.outcome in PASSING and self._may_retry(lease, result):
            lease.attempts += 1
            self._queue(lease, now, RETRY_SECONDS * lease.attempts)
        elif result.outcome is Outcome.REDIRECTED and self._follow(lease, result):
            self._queue(lease, now)
        else:
            self._end(Visit(lease, result), now)

    def _may_retry(self, lease: Lease, result: Result) -> bool:
        """A guess at https that finds nobody there gives way to http at once."""
        unanswered = result.outcome in (Outcome.NO_CONNECTION, Outcome.TIMEOUT)
        affordable = self.remaining >= lease.cost
        return lease.attempts < ATTEMPTS - 1 and affordable and not (lease.guessed and unanswered)

    def _follow(self, lease: Lease, result: Result) -> bool:
        """An address may come twice in a chain: a site may set a cookie and send us back."""
        location = result.response.headers.get("location", "")
        target = redirect_target(lease.target or lease.url, location)
        url = target and normalize(target)
        most = ROBOTS_REDIRECTS if lease.kind is Kind.ROBOTS else MOST_REDIRECTS
        chain = [*lease.chain, lease.url]
        lease.is_diverted |= result.response.status not in (301, 308)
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
        if lease.is_errand:
            return all(each.may_redirect(lease, url) for each in self._middlewares)
        return self._agenda.redirect(lease, url)

    def _queue(self, lease: Lease, now: float, wait: float = 0.0) -> None:
        if self.remaining < lease.cost:
            return self._end(refusal(lease, Outcome.NO_BUDGET), now)
        self._set_aside += lease.cost
        if wait:
            return heapq.heappush(self._later, (now + wait, next(self._ids), lease))
        return self._dispatcher.enqueue(lease, first=not lease.cost)

    def _end(self, visit: Visit, now: float) -> None:
        self._open.discard(visit.lease)
        self._young.pop(visit.lease, None)
        if visit.lease.is_errand:
            self._dispatcher.settle(visit)
        self._route((visit,), 0, now)
