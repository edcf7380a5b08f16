"""Asking a search engine for seeds, as a crawl needs them."""

import logging
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import zip_longest

from tamis.crawl.search_apis import (
    MOST_LAG_SECONDS,
    Findings,
    LaggingError,
    MediaWiki,
    RefusedError,
    api_at,
    wiki_named_in,
)
from tamis.engine.lease import ATTEMPTS, Lease, Visit
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.run import Run
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.scorer import LinkScorer
from tamis.net.urls import origin_of
from tamis.outcomes import Outcome
from tamis.store.seeds import add_seeds
from tamis.workers.messages import Kind, Result

PAGES_A_QUERY = 5
LOOK_SECONDS = 0.5

log = logging.getLogger("tamis")


@dataclass
class Query:
    """`page` is the page of results to ask for next, and `found` what the earlier ones held."""

    text: str
    page: int = 1
    found: set[str] = field(default_factory=set)


class SearchEngine(Middleware):
    """Asks one query at a time: with no seeds, once for each topic, and then when short of links.

    The queries are the topics, and the names of the deep sites found (a reverse search, since
    pages that name a site tend to link to it). Each request counts toward the budget. An address
    that is not an `api.php` is taken for SearXNG, until it proves to be a page of a wiki.
    """

    def __init__(self, engine: str, run: Run, scheduler: Scheduler, scorer: LinkScorer) -> None:
        self._engine, self._api = engine, api_at(engine, run.focus)
        self._run, self._scheduler, self._scorer = run, scheduler, scorer
        self._owed = 0 if run.db.one("SELECT 1 FROM seeds") else len(run.focus.topics)
        self._queries = self._first_queries()
        self._asking: dict[Lease, Query | None] = {}
        self._has_given_up = self._has_found = self._must_identify = False
        self._looked_at = self._not_before = 0.0
        self._delays = 0
        run.requests.trust(engine)
        if not (run.focus.topics or run.focus.forms):
            log.warning("With no --topic and no --forms, there is nothing to ask a search engine.")

    @property
    def is_busy(self) -> bool:
        report = self._run.report
        return bool(self._delays) and not self._has_given_up and report.requests < report.budget

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        if self._asking or self._has_given_up or remaining <= 0 or now < self._not_before:
            return ()
        if self._must_identify:
            return (self._ask(None),)
        is_due = self._owed > 0 or self._delays > 0
        if not is_due and len(self._scheduler.frontier) and now < self._looked_at + LOOK_SECONDS:
            return ()
        self._looked_at = now
        while self._scorer.leads:
            self._queries.append(Query(f'"{self._scorer.leads.popleft()}"'))
        if self._queries and (is_due or self._scheduler.is_running_low()):
            return (self._ask(self._queries.popleft()),)
        return ()

    def review(self, visit: Visit, now: float) -> Steps:
        if visit.lease in self._asking:
            query = self._asking.pop(visit.lease)
            self._looked_at = time.monotonic()  # So that the budget goes to these results first.
            if visit.result.outcome is not Outcome.NO_BUDGET:
                self._hear(query, visit) if query else self._identify(visit)
        return (visit,)

    def _first_queries(self) -> deque[Query]:
        """Each topic's first comes before any topic's second."""
        turns = zip_longest(*map(self._api.queries, self._run.focus.topics))
        return deque(Query(text) for turn in turns for text in turn if text)

    def _ask(self, query: Query | None) -> Lease:
        """With no query, this asks for the engine's own page."""
        url = self._api.address(query.text, query.page) if query else self._engine
        self._asking[lease := Lease(url, Kind.API, is_errand=True)] = query
        return lease

    def _hear(self, query: Query, visit: Visit) -> None:
        result = visit.result
        may_be_wiki = not (self._has_found or isinstance(self._api, MediaWiki))
        if result.outcome is Outcome.NOT_FOUND and may_be_wiki:
            self._must_identify = True
        elif result.outcome is not Outcome.ANSWERED:
            self._give_up(_complaint(result, isinstance(self._api, MediaWiki)))
        else:
            try:
                answer = self._api.read(result.response.body)
            except LaggingError as error:
                self._wait(query, str(error))
            except RefusedError as error:
                self._give_up(str(error))
            except ValueError, LookupError, TypeError, AttributeError:
                if not (may_be_wiki and self._finds_wiki(visit)):
                    self._give_up(f"its answer is not {self._api.name}'s JSON")
            else:
                self._take(query, answer)

    def _identify(self, visit: Visit) -> None:
        self._must_identify = False
        if not self._finds_wiki(visit):
            self._give_up("it is neither SearXNG nor a MediaWiki. For a wiki, try its api.php")

    def _finds_wiki(self, visit: Visit) -> bool:
        if wiki := wiki_named_in(visit.result.response.body, visit.lease.url):
            self._api = wiki
            self._queries = self._first_queries()
        return bool(wiki)

    def _wait(self, query: Query, why: str) -> None:
        self._delays += 1
        self._not_before = time.monotonic() + MOST_LAG_SECONDS * self._delays
        self._queries.appendleft(query)
        if self._delays >= ATTEMPTS:
            self._give_up(f"it is busy ({why})")

    def _take(self, query: Query, answer: Findings) -> None:
        run, scheduler = self._run, self._scheduler
        self._owed, self._delays = self._owed - 1, 0
        # SearXNG does not say which page is the last, and some engines repeat their first one.
        if fresh := [url for url in answer.urls if url not in query.found]:
            query.found.update(fresh)
            query.page += 1
            self._queries += [query] * (query.page <= PAGES_A_QUERY and not answer.is_last)
            found = scheduler.seeds.from_results(
                fresh + answer.outside * (run.focus.reach == "web")
            )
            # The user named this origin, so a later run may reach it even at a private address.
            own = (url for url in found.links.urls if origin_of(url) == origin_of(self._engine))
            add_seeds(run.db, [(url, False) for url in own])
            scheduler.offer(found)
        if not self._has_found:
            self._has_found = bool(fresh)
            nothing = "the search engine found nothing" + f" ({answer.remark})" * bool(
                answer.remark
            )
            run.report.last_failure = "" if fresh else nothing

    def _give_up(self, why: str) -> None:
        self._has_given_up = True
        self._run.report.last_failure = f"the search engine failed: {why}"
        log.warning("Going on without the search engine at %s: %s.", self._api.endpoint, why)


def _complaint(result: Result, is_wiki: bool) -> str:
    hints = {
        403: "; its settings must list json under search.formats",
        429: "; its limiter must let this machine through",
    }
    if result.outcome is Outcome.NO_CONNECTION:
        return f"{result.outcome}; check its address, and whether it is http:// or https://"
    return f"{result.outcome}{'' if is_wiki else hints.get(result.response.status, '')}"
