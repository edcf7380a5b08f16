"""Asking a SearXNG instance for addresses, through its JSON API."""

import logging
import time
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urlencode

import orjson

from tamis.engine.lease import Lease, Visit
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.run import Run
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.scorer import LinkScorer
from tamis.net.urls import normalize
from tamis.outcomes import Outcome
from tamis.workers.messages import Kind, Result

PAGES_A_QUERY = 5
KEYWORDS_A_QUERY = 3
LOOK_SECONDS = 0.5

log = logging.getLogger("tamis")


@dataclass
class Query:
    """`page` is the page of results to ask for next, and `found` what the earlier ones held."""

    text: str
    page: int = 1
    found: set[str] = field(default_factory=set)


class SearchEngine(Middleware):
    """Asks one query at a time, and only while the crawl is short of links.

    The queries are the topics, and the names of the deep sites found (a reverse search, since
    pages that name a site tend to link to it). Each request counts toward the budget.
    """

    def __init__(self, engine: str, run: Run, scheduler: Scheduler, scorer: LinkScorer) -> None:
        self._endpoint = engine.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        self._run, self._scheduler, self._scorer = run, scheduler, scorer
        hint = " search database" * run.focus.forms
        self._queries = deque(
            Query(" ".join([topic.name, *list(topic.wanted)[:KEYWORDS_A_QUERY]]) + hint)
            for topic in run.focus.topics
        )
        self._asking: dict[Lease, Query] = {}
        self._has_given_up = self._has_found = False
        self._looked_at = 0.0
        run.requests.trust(self._endpoint)
        if not (run.focus.topics or run.focus.forms):
            log.warning("With no --topic and no --forms, there is nothing to ask a search engine.")

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        if self._asking or self._has_given_up or remaining <= 0:
            return ()
        if len(self._scheduler.frontier) and now < self._looked_at + LOOK_SECONDS:
            return ()
        self._looked_at = now
        while self._scorer.leads:
            self._queries.append(Query(f'"{self._scorer.leads.popleft()}"'))
        if self._queries and self._scheduler.is_running_low():
            return (self._ask(self._queries.popleft()),)
        return ()

    def review(self, visit: Visit, now: float) -> Steps:
        if query := self._asking.pop(visit.lease, None):
            self._hear(query, visit.result)
        return (visit,)

    def _ask(self, query: Query) -> Lease:
        parameters = {"q": query.text, "format": "json", "pageno": query.page}
        if langs := self._run.focus.langs:
            parameters["language"] = langs[0] if len(langs) == 1 else "all"
        lease = Lease(f"{self._endpoint}?{urlencode(parameters)}", Kind.API, is_errand=True)
        self._asking[lease] = query
        return lease

    def _hear(self, query: Query, result: Result) -> None:
        """The next query waits a while, so that the budget goes to these results first."""
        self._looked_at = time.monotonic()
        if result.outcome is Outcome.NO_BUDGET:
            return
        if result.outcome is not Outcome.ANSWERED:
            self._give_up(_complaint(result))
            return
        try:
            urls, unresponsive = _read(result.response.body)
        except (ValueError, LookupError, TypeError, AttributeError):
            self._give_up("its answer is not SearXNG's JSON")
            return
        # The API does not say which page is the last, and some engines repeat their first one.
        if fresh := [url for url in urls if url not in query.found]:
            query.found.update(fresh)
            query.page += 1
            self._queries += [query] * (query.page <= PAGES_A_QUERY)
            self._scheduler.offer(self._scheduler.seeds.from_results(fresh))
        if not self._has_found:
            self._has_found = bool(fresh)
            nothing = "the search engine found nothing" + f" ({unresponsive})" * bool(unresponsive)
            self._run.report.last_failure = "" if fresh else nothing

    def _give_up(self, why: str) -> None:
        self._has_given_up = True
        self._run.report.last_failure = f"the search engine failed: {why}"
        log.warning("Going on without the search engine at %s: %s.", self._endpoint, why)


def _read(body: bytes) -> tuple[list[str], str]:
    """The addresses in an answer, and which of the instance's own engines failed, and how."""
    answer = orjson.loads(body)
    urls = (normalize(each.get("url") or "") for each in answer["results"])
    failures = (": ".join(map(str, pair)) for pair in answer.get("unresponsive_engines") or ())
    return list(filter(None, urls)), ", ".join(failures)[:200]


def _complaint(result: Result) -> str:
    hints = {
        403: "; its settings must list json under search.formats",
        429: "; its limiter must let this machine through",
    }
    if result.outcome is Outcome.NO_CONNECTION:
        return f"{result.outcome}; check its address, and whether it is http:// or https://"
    return f"{result.outcome}{hints.get(result.response.status, '')}"
