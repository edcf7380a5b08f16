"""Seeds that a run gains: where a seed leads, a search engine's results, and http after https."""

from dataclasses import replace

import numpy as np

from tamis.content.links import Links, Role
from tamis.engine.lease import Visit
from tamis.engine.run import Run
from tamis.engine.scope import Scope
from tamis.frontier.backlog import Backlog
from tamis.frontier.queue import DONE, Frontier
from tamis.frontier.sources import Source
from tamis.net.urls import key_of, normalize, site_of
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.store.frontier import drop_guess
from tamis.store.seeds import add_seeds


class Seeds:
    """An adopted seed widens the scope, but gets no headers and does not pass the address guard."""

    def __init__(self, run: Run, scope: Scope, frontier: Frontier, backlog: Backlog) -> None:
        self._run, self._scope, self._frontier, self._backlog = run, scope, frontier, backlog

    def from_results(self, urls: list[str]) -> Source:
        """Adopt the results of a search that the domains and patterns allow."""
        anywhere = Scope(replace(self._run.focus, scope="web"))
        self._adopt(urls := [url for url in urls if not anywhere.refusal(url, 0)])
        return Source(Links.of(urls), seed=1)

    def settle(self, visit: Visit, source: Source | None) -> list[Source]:
        """See what came of a seed. Gives the seeds to try in its place."""
        lease, result, _ = visit
        if result.outcome is Outcome.WALL:  # A portal must not become a seed.
            self._give_up_guess(lease.first_url)
            return []
        self._adopt([*lease.chain, lease.url][1:])
        is_forward = result.page and result.page.flaw is Flaw.FORWARDS
        if source and (is_forward or result.outcome is Outcome.REDIRECTED):
            places = np.flatnonzero(source.links.roles == Role.PART).tolist()
            self._adopt([source.links.urls[place] for place in places])
        if lease.guessed and result.outcome in (Outcome.NO_CONNECTION, Outcome.TIMEOUT):
            return self._fall_back(lease.url)
        if result.outcome not in DEFERRED:
            self._give_up_guess(lease.first_url)
        return []

    def _adopt(self, urls: list[str]) -> None:
        for url in urls:
            if self._scope.refusal(url, 0):
                self._frontier.forget_done()
            self._scope.add_seed(url)
        add_seeds(self._run.db, [(url, False) for url in urls], given=False)

    def _fall_back(self, url: str) -> list[Source]:
        """A secret goes in clear only to an address that was typed with http://."""
        run, plain = self._run, normalize(url.replace("https", "http", 1))
        if run.requests.carries_secrets(url):
            why = f"https does not answer. To send the secrets in clear, give it as {plain}"
            run.report.block(site_of(url), why)
            return []
        if not plain or self._frontier.slot_of(key_of(plain)) == DONE:
            return []
        add_seeds(run.db, [(plain, False)])
        run.requests.trust(plain)
        return [Source(Links.of([plain]), seed=1)]

    def _give_up_guess(self, answered: str) -> None:
        """Once http has answered, the guess at https needs no other try."""
        guess = answered.startswith("http:") and normalize(f"https{answered[4:]}")
        if guess and drop_guess(self._run.db, guess):
            self._backlog.left.discard(key_of(guess))
