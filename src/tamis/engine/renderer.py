"""Holding a page back until its scripts have run.

The browser has no network. It names what the page asked for, that is fetched through the gate like
any other request, and the page is loaded again, until it lacks nothing.
"""

from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from tamis.engine.coordinator import Coordinator
from tamis.engine.lease import Lease, Visit
from tamis.engine.sites import Sites
from tamis.frontier.scope import Scope
from tamis.net.http import Response
from tamis.net.media_types import media_type
from tamis.net.urls import key_of, normalize, redirect_target, site_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.store.focus import Focus
from tamis.workers.browser import Browser
from tamis.workers.messages import Kind, Result
from tamis.workers.placement import Assignment

MOST_ROUNDS = 6
MOST_RESOURCES = 50
MOST_PAGE_BYTES = 30 * 2**20
CACHE_BYTES = 64 * 2**20
HELD_A_WORKER = 3
REQUESTS_A_PAGE = 4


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


class Renderer:
    """Scripts lie anywhere, so of the `focus` only `--domain` and `--exclude` bind them."""

    def __init__(self, coordinator: Coordinator, sites: Sites, focus: Focus) -> None:
        with ThreadPoolExecutor(1) as thread:  # Playwright refuses a thread that has an event loop.
            thread.submit(_try_browser).result()
        self._coordinator, self._sites, self._mode = coordinator, sites, focus.render
        self._scope = Scope(replace(focus, scope="web", include=[], max_depth=None))
        self._cache = _Cache()
        self._waiting: dict[str, list[_Held]] = {}
        self._held = 0

    def check(self, visit: Visit) -> bool:
        """Whether a visit may be recorded as it is. If not, it is recorded once it is rendered."""
        lease, result = visit
        is_wanted = self._mode == "always" and "html" in media_type(result.response.headers)
        if not result.page or not (is_wanted or result.page.needs_script):
            return True
        self._held += 1
        self._render(_Held(visit, result, {lease.url: _as_sent(result)}))
        return False

    def has_room(self, workers: int) -> bool:
        """Whether to fetch more pages, which could spend the budget that those held still need."""
        reserve = self._held * REQUESTS_A_PAGE
        return self._held < HELD_A_WORKER * workers and self._coordinator.remaining > reserve

    def _render(self, held: _Held) -> None:
        """A site with cookies should not be drawn away from them by its renders."""
        url = held.visit.lease.url
        held.rounds, held.has_news = held.rounds + 1, False
        assignment = self._sites[key_of(site_of(url))].assignment
        lease = Lease(url, Kind.RENDER, then=partial(self._on_render, held))
        self._coordinator.compute(
            lease, (url, held.responses), Assignment() if assignment.has_cookie else assignment
        )

    def _on_render(self, held: _Held, result: Result) -> None:
        if result.outcome is Outcome.KILLED_WORKERS and not held.deaths:
            held.deaths += 1
            return self._render(held)
        # A script that could not load its data often wipes a page that was readable without it.
        plain = held.visit.result.page
        if result.page and plain and 2 * result.page.length >= plain.length:
            held.best = result
        room = MOST_RESOURCES + 1 - len(held.responses)
        missing = (result.payload or [])[:room]
        if not missing or held.rounds >= MOST_ROUNDS:
            return self._record(held)
        held.awaited = set(missing)
        for url in missing:
            self._obtain(held, url)
        return None

    def _obtain(self, held: _Held, asked: str) -> None:
        if response := self._cache.get(asked):
            self._give(held, asked, response)
        elif asked in self._waiting:
            self._waiting[asked].append(held)
        elif not (url := normalize(asked)) or not self._may_load(url):
            self._give(held, asked, Response(failure=Outcome.EXCLUDED))
        else:
            self._waiting[asked] = [held]
            lease = Lease(url, Kind.RAW, target=redirect_target(url, asked) or "")
            lease.then, lease.may_go_to = partial(self._on_fetch, asked), self._may_load
            self._coordinator.begin(lease)

    def _may_load(self, url: str) -> bool:
        return not self._scope.refusal(url, 0)

    def _on_fetch(self, asked: str, result: Result) -> None:
        is_good = result.outcome is Outcome.STORED
        response = result.response if is_good else Response(failure=result.outcome)
        if result.outcome not in (*DEFERRED, Outcome.NO_BUDGET, Outcome.KILLED_WORKERS):
            self._cache.put(asked, response)
        for held in self._waiting.pop(asked):
            self._give(held, asked, response)

    def _give(self, held: _Held, asked: str, response: Response) -> None:
        """The browser has already seen these requests fail, so only a success calls for a round."""
        if held.size + len(response.body) > MOST_PAGE_BYTES:
            response = Response(failure=Outcome.TOO_LARGE)
        held.responses[asked] = response
        held.size += len(response.body)
        held.has_news |= not response.failure
        held.awaited.remove(asked)
        if not held.awaited:
            self._render(held) if held.has_news else self._record(held)

    def _record(self, held: _Held) -> None:
        self._held -= 1
        self._coordinator.record(Visit(held.visit.lease, held.best))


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
    """Squeezing is one more content coding, so unpacking can be left to the worker."""
    response = result.response
    if not result.compressed:
        return response
    coding = f"{response.headers.get('content-encoding', '')},zstd"
    return replace(response, headers=response.headers | {"content-encoding": coding})


def _try_browser() -> None:
    with closing(Browser("")) as browser:
        browser.start()
