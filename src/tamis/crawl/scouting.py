"""Asking a SearXNG instance for addresses, through its JSON API."""

import logging
import time
from collections import deque
from functools import partial
from urllib.parse import urlencode

import orjson

from tamis.crawl.coordinator import Coordinator
from tamis.crawl.harvest import Harvest
from tamis.crawl.lease import Lease
from tamis.crawl.ranker import Ranker
from tamis.crawl.run import Run
from tamis.net.urls import normalize
from tamis.outcomes import Outcome
from tamis.workers.messages import Kind, Result

PAGES_A_QUERY = 5
KEYWORDS_A_QUERY = 3
LOOK_SECONDS = 0.5

log = logging.getLogger("tamis")


class Scout:
    """Asks one question at a time, and only while the crawl is short of links.

    The questions are the topics, and the names of the deep sites found (a reverse search, since
    pages that name a site tend to link to it). Each request counts toward the budget.
    """

    def __init__(
        self, engine: str, run: Run, harvest: Harvest, ranker: Ranker, coordinator: Coordinator
    ) -> None:
        self._endpoint = engine.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        self._run, self._harvest, self._ranker, self._coordinator = (
            run,
            harvest,
            ranker,
            coordinator,
        )
        hint = " search database" * run.focus.forms
        self._questions = deque(
            (" ".join([topic.name, *list(topic.keywords)[:KEYWORDS_A_QUERY]]) + hint, 1)
            for topic in run.focus.topics
        )
        self._is_asking = self._has_given_up = False
        self._looked_at = 0.0
        run.requests.trust(self._endpoint)

    def step(self) -> None:
        frontier, now = self._harvest.frontier, time.monotonic()
        if self._is_asking or self._has_given_up or self._coordinator.remaining <= 0:
            return
        if len(frontier) and now < self._looked_at + LOOK_SECONDS:
            return
        self._looked_at = now
        while self._ranker.leads:
            self._questions.append((f'"{self._ranker.leads.popleft()}"', 1))
        if self._questions and self._harvest.is_running_low():
            self._ask(*self._questions.popleft())

    def _ask(self, query: str, page: int) -> None:
        parameters = {"q": query, "format": "json", "pageno": page}
        parameters |= {"language": lang for lang in self._run.focus.langs[:1]}
        url = f"{self._endpoint}?{urlencode(parameters)}"
        self._is_asking = True
        self._coordinator.begin(
            Lease(url, Kind.RAW, is_invited=True, then=partial(self._hear, query, page))
        )

    def _hear(self, query: str, page: int, result: Result) -> None:
        self._is_asking = False
        if result.outcome is not Outcome.STORED:
            hint = " Its settings must list json under search.formats." * (
                result.response.status == 403
            )
            return self._give_up(f"{result.outcome}.{hint}")
        try:
            found = [
                normalize(each["url"])
                for each in orjson.loads(result.response.body)["results"]
                if "url" in each
            ]
        except (ValueError, LookupError, TypeError):
            return self._give_up("its answer is not SearXNG's JSON.")
        if found and page < PAGES_A_QUERY:
            self._questions.append((query, page + 1))
        self._run.report.last_failure = (
            self._run.report.last_failure or "the search engine found nothing"
        )
        return self._harvest.plant([url for url in found if url])

    def _give_up(self, why: str) -> None:
        self._has_given_up = True
        self._run.report.last_failure = f"the search engine failed: {why.rstrip('.')}"
        log.warning("Going on without the search engine: %s", why)
