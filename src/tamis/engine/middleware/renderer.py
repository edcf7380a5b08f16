"""Holding a page back until its scripts have run.

The browser has no network. It names what the page asked for, that is fetched by the engine like
any other request, and the page is loaded again, until it lacks nothing.
"""

from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace

from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.scope import Scope
from tamis.net.http import Response
from tamis.net.media_types import media_type
from tamis.net.urls import normalize, redirect_target
from tamis.outcomes import DEFERRED, Outcome
from tamis.workers.browser import Browser
from tamis.workers.messages import Kind, Result

MOST_ROUNDS = 6
MOST_RESOURCES = 50
MOST_PAGE_BYTES = 30 * 2**20
CACHE_BYTES = 64 * 2**20
HELD_A_WORKER = 3
REQUESTS_A_PAGE = 4

_MAY_PASS = DEFERRED | {Outcome.NO_BUDGET, Outcome.KILLED_WORKERS, Outcome.RESTING}


@dataclass(eq=False)
class _Held:
    """A page that is being rendered. `best` is what will be recorded."""

    visit: Visit
    best: Result
    responses: dict[str, Response]
    awaited: set[str] = field(default_factory=set)
    rounds: int = 0
    deaths: int = 0
    size: int = 0
    has_news: bool = False
    is_partial: bool = False


class Renderer(Middleware):
    """`scope` rules on the addresses that scripts ask for."""

    def __init__(self, mode: str, scope: Scope) -> None:
        with ThreadPoolExecutor(1) as thread:  # Playwright refuses a thread that has an event loop.
            thread.submit(_try_browser).result()
        self._mode, self._scope = mode, scope
        self._cache = _Cache()
        self._renders: dict[Lease, _Held] = {}
        self._fetches: dict[Lease, str] = {}
        self._waiting: dict[str, list[_Held]] = {}
        self._held = 0

    def review(self, visit: Visit, now: float) -> Steps:
        lease, result, _ = visit
        if held := self._renders.pop(lease, None):
            return self._rendered(held, result)
        if asked := self._fetches.pop(lease, None):
            return self._fetched(asked, result)
        is_wanted = self._mode == "always" and "html" in media_type(result.response.headers)
        if lease.kind is Kind.ROBOTS or not (
            result.page and (is_wanted or result.page.needs_script)
        ):
            return (visit,)
        self._held += 1
        return (self._render(_Held(visit, result, {lease.url: _as_sent(result)})),)

    def has_room(self, workers: int, remaining: int) -> bool:
        """More pages could spend the budget that those held still need."""
        return self._held < HELD_A_WORKER * workers and remaining > self._held * REQUESTS_A_PAGE

    def may_redirect(self, errand: Lease, url: str) -> bool:
        return errand.kind is not Kind.RESOURCE or not self._scope.refusal(url, 0)

    def _render(self, held: _Held) -> Lease:
        url = held.visit.lease.url
        held.rounds, held.has_news = held.rounds + 1, False
        lease = Lease(url, Kind.RENDER, is_errand=True, payload=(url, held.responses))
        self._renders[lease] = held
        return lease

    def _rendered(self, held: _Held, result: Result) -> Steps:
        if result.outcome is Outcome.KILLED_WORKERS and not held.deaths:
            held.deaths += 1
            return (self._render(held),)
        # A script that could not load its data often wipes a page that was readable without it.
        plain = held.visit.result.page
        if result.page and plain and 2 * result.page.length >= plain.length:
            held.best = result
        room = MOST_RESOURCES + 1 - len(held.responses)
        missing = (result.payload or [])[:room]
        if not missing or held.rounds >= MOST_ROUNDS:
            return (self._let_go(held),)
        held.awaited = set(missing)
        return [step for url in missing for step in self._obtain(held, url)]

    def _obtain(self, held: _Held, asked: str) -> Steps:
        if response := self._cache.get(asked):
            return self._give(held, asked, response)
        if asked in self._waiting:
            self._waiting[asked].append(held)
            return ()
        if not (url := normalize(asked)) or self._scope.refusal(url, 0):
            return self._give(held, asked, Response(failure=Outcome.EXCLUDED))
        lease = Lease(url, Kind.RESOURCE, is_errand=True, target=redirect_target(url, asked) or "")
        self._waiting[asked], self._fetches[lease] = [held], asked
        return (lease,)

    def _fetched(self, asked: str, result: Result) -> Steps:
        is_good = result.outcome is Outcome.ANSWERED
        response = result.response if is_good else Response(failure=result.outcome)
        if result.outcome not in _MAY_PASS:
            self._cache.put(asked, response)
        waiting = self._waiting.pop(asked)
        return [step for held in waiting for step in self._give(held, asked, response)]

    def _give(self, held: _Held, asked: str, response: Response) -> Steps:
        """The browser has already seen these requests fail, so only a success calls for a round."""
        if held.size + len(response.body) > MOST_PAGE_BYTES:
            response = Response(failure=Outcome.TOO_LARGE)
        held.responses[asked] = response
        held.size += len(response.body)
        held.has_news |= not response.failure
        held.is_partial |= response.failure in _MAY_PASS
        held.awaited.remove(asked)
        if held.awaited:
            return ()
        return (self._render(held) if held.has_news else self._let_go(held),)

    def _let_go(self, held: _Held) -> Visit:
        """A page whose data could not be fetched just now must not replace a whole copy."""
        self._held -= 1
        lease, best = held.visit.lease, held.best
        if held.is_partial and lease.stored:
            return refusal(lease, Outcome.CUT_SHORT, "its scripts' data could not be fetched")
        best.is_rendered = True
        return Visit(lease, best)


class _Cache:
    """What pages have loaded in this run. The least recently used goes first."""

    def __init__(self) -> None:
        self._responses: OrderedDict[str, Response] = OrderedDict()
        self._size = 0

    def get(self, url: str) -> Response | None:
        if url in self._responses:
            self._responses.move_to_end(url)
        return self._responses.get(url)

    def put(self, url: str, response: Response) -> None:
        self._responses[url] = response
        self._size += _weight(url, response)
        while self._size > CACHE_BYTES:
            self._size -= _weight(*self._responses.popitem(last=False))


def _weight(url: str, response: Response) -> int:
    return len(url) + len(response.body) + sum(map(len, response.headers.values())) + 2000


def _as_sent(result: Result) -> Response:
    """The store's compression is one more content coding, which the worker can undo."""
    response = result.response
    if not result.compressed:
        return response
    coding = f"{response.headers.get('content-encoding', '')},zstd"
    return replace(response, headers=response.headers | {"content-encoding": coding})


def _try_browser() -> None:
    with closing(Browser("")) as browser:
        browser.start()
