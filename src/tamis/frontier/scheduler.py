"""A crawl's agenda: links come in from pages and from the backlog, and go out as leases."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tamis.arrays import Ints
from tamis.content.links import Links, Role
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.recorder import Recorder, site_objection
from tamis.engine.run import Run
from tamis.frontier.admission import Admission
from tamis.frontier.backlog import Backlog
from tamis.frontier.queue import DONE, LEASED, UNKNOWN, WAITING, Frontier
from tamis.frontier.scope import Scope
from tamis.frontier.scorer import LinkScorer, Source
from tamis.frontier.selector import Selector
from tamis.net.urls import key_of, normalize, site_of
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.store.pages import Origin
from tamis.store.seeds import add_seeds, seed_urls
from tamis.workers.messages import Kind

SWEEP_SECONDS = 2.0
SWEPT_LINKS = 5000
SITEMAPS_A_ROBOTS = 100


class Scheduler:
    """With `resume` false, the backlog of earlier runs is left for a later crawl."""

    def __init__(self, run: Run, scorer: LinkScorer, resume: bool = True) -> None:
        self._run, self._scorer, self._resume = run, scorer, resume
        self.frontier = Frontier(scorer.width, run.capacity)
        self._depths = self.frontier.links["depth"]
        self.recorder = Recorder(run.db, run.focus, run.labeller, run.sites, run.report)
        self._scope = Scope(run.focus, seed_urls(run.db))
        self._backlog = Backlog(run.db, run.focus, time.time())
        self._selector = Selector(self.frontier, scorer)
        self._admission = Admission(
            self.frontier,
            scorer,
            self._scope,
            self._backlog,
            run.report.skipped,
            self._selector.make_room,
        )
        self._last_old = run.db.one("SELECT coalesce(max(id), 0) FROM pages")
        self._sweep: Iterator[Source] | None = self._backlog.sweep() if resume else None
        self._swept_at = 0.0

    def window(self, remaining: int) -> int:
        return self._selector.stretch(remaining)

    def reopen(self, site: int) -> None:
        self._selector.reopen(site)

    @property
    def has_more_on_disk(self) -> bool:
        return self._resume and (self._sweep is not None or self.frontier.has_spilled)

    def is_done(self) -> bool:
        return not len(self.frontier) and not self.has_more_on_disk

    def take(self, dispatcher: Dispatcher, remaining: int, now: float) -> Lease | None:
        frontier = self.frontier
        is_low = self._is_low()
        if self.has_more_on_disk and (is_low or now > self._swept_at + SWEEP_SECONDS):
            self._refill(now, is_low)
        while (slot := self._selector.choose(dispatcher, remaining, now)) is not None:
            _, site, parent, _, _, depth, _, role, seed, doubtful, _ = frontier.links[slot].item()
            url = frontier.urls[slot]
            if not seed and (why := self._objection(slot, url, site, role, doubtful)):
                self._run.report.skipped[why] += 1
                frontier.drop(np.array([slot]))
                continue
            frontier.state[slot] = LEASED
            reasons = None if seed else self._scorer.choose(frontier, slot)
            lease = Lease(
                url,
                Kind.LISTING if role == Role.LISTING else Kind.PAGE,
                Origin(depth, parent or None, reasons),
            )
            lease.slot, lease.lane = slot, int(frontier.lane[slot])
            lease.is_seed, lease.guessed, lease.is_doubtful = seed > 0, seed > 1, doubtful
            lease.is_hurried = self._selector.is_hurried
            return lease
        return None

    def redirect(self, lease: Lease, url: str) -> bool:
        """A redirect's target is claimed, so that no other lease fetches it meanwhile."""
        if lease.is_seed:
            self._adopt(url)
        elif self._scope.refusal(url, lease.origin.depth, lease.kind is Kind.LISTING):
            return False
        key = key_of(url)
        if self.frontier.slot_of(key) == UNKNOWN:
            self.offer(Source(Links.of([url]), depth=lease.origin.depth - 1, seed=lease.is_seed))
        if (slot := self.frontier.slot_of(key)) < 0 or self.frontier.state[slot] != WAITING:
            return False
        self.frontier.state[slot] = LEASED
        return True

    def hand_back(self, lease: Lease) -> None:
        """Redirects that have been paid for are recorded, so the next run starts at their end."""
        self.frontier.state[self._held_by(lease)] = WAITING
        if lease.slot >= 0 and lease.chain and lease.url not in lease.chain:
            so_far = replace(lease, url=lease.chain[-1], chain=lease.chain[:-1])
            self.settle([refusal(so_far, Outcome.REDIRECTED, lease.url)])

    def settle(self, visits: list[Visit]) -> None:
        for lease, _ in visits:  # A shorter way may have been found while it was under way.
            if lease.slot >= 0 and (depth := self._depths[lease.slot]) < lease.origin.depth:
                lease.origin = lease.origin._replace(depth=int(depth))
        for (lease, result), source in self.recorder.record(visits):
            if source and lease.slot >= 0:
                source.trail = int(self.frontier.links["trail"][lease.slot])
                self._scorer.sift(lease, source)
            new_links = self.follow(lease, source) if source else 0
            if lease.slot >= 0:
                self._scorer.learn(self.frontier, lease, source, new_links)
            self.frontier.mark_done(map(key_of, [*lease.moved_from, lease.url]))
            if lease.chain:
                self.frontier.drop(self._held_by(lease))
            if lease.guessed and result.outcome in (Outcome.NO_CONNECTION, Outcome.TIMEOUT):
                self._fall_back(lease.url)
            elif lease.is_seed and result.outcome not in DEFERRED:
                self._give_up_guess([*lease.chain, lease.url][0])
        for source in self._scorer.replenish(self.frontier):
            self.offer(source, is_news=False)
        self._selector.is_outdated = True

    def follow(self, lease: Lease, source: Source) -> int:
        """Queue a source's links, and say how many are new."""
        page = source.page
        if not len(source.links) or (page and page.nofollow):
            return 0
        if page and lease.is_seed and page.flaw is Flaw.FORWARDS:
            for place in np.flatnonzero(source.links.roles == Role.PART).tolist():
                self._adopt(source.links.urls[place])
        new_links, pending = self.offer(source)
        if pending or self.frontier.has_spilled:
            self._backlog.add(source)
        assignment = self._run.sites[source.site].assignment
        assignment.promise += 0.2 * (new_links / len(source.links) - assignment.promise)
        return new_links

    def offer(self, source: Source, is_news: bool = True) -> tuple[int, int]:
        self._selector.is_outdated = True
        if source.seed or (self._run.focus.max_depth is not None and not source.is_retry):
            for nearer in self._backlog.bring_nearer(source):
                self._admission.offer(nearer, is_news=False)
        return self._admission.offer(source, is_news, self._selector.is_hurried)

    def is_running_low(self) -> bool:
        return not self.has_more_on_disk and self._scorer.is_running_low(self.frontier)

    def plant(self, urls: list[str]) -> None:
        """Take a search engine's results as seeds, if the domains and patterns allow them."""
        anywhere = Scope(replace(self._run.focus, scope="web"))
        for url in (urls := [url for url in urls if not anywhere.refusal(url, 0)]):
            self._adopt(url)
        self.offer(Source(Links.of(urls), seed=1))

    def add_sitemaps(self, origin: str, named: list[str]) -> None:
        """They wait behind every other link. They are filed as links of the robots.txt."""
        hrefs = (
            f"{origin}{url}" if url.startswith("/") else url for url in named[:SITEMAPS_A_ROBOTS]
        )
        links = Links.of(filter(None, map(normalize, hrefs)), Role.LISTING)
        source = Source(links, depth=0)
        if self.offer(source)[1]:
            pages = self.recorder.pages
            source.id = pages.note(
                f"{origin}/robots.txt", Origin(), Outcome.LISTING, "", time.time()
            )
            pages.save_links(source.id, links.blob)
            self._backlog.add(source)

    def finish(self) -> None:
        if self._resume and self.is_done():
            self._backlog.clear()

    def _held_by(self, lease: Lease) -> Ints:
        slots = self.frontier.find([key_of(url) for url in {*lease.chain, lease.url}])
        return slots[slots >= 0]

    def _objection(
        self, slot: int, url: str, site: int, role: int, doubtful: bool
    ) -> Outcome | None:
        run = self._run
        must_speak = (
            bool(run.focus.langs)
            and role != Role.TRANSLATION
            and site_of(url) not in self._scope.sites
        )
        if (doubtful or must_speak) and (
            why := site_objection(run.sites[site], doubtful, must_speak)
        ):
            return why
        return self._scorer.objection(self.frontier, slot)

    def _is_low(self) -> bool:
        return len(self.frontier) < self.frontier.capacity // 4

    def _refill(self, now: float, is_low: bool) -> None:
        """A low frontier is filled only part way, so that nothing spills and the sweep can end."""
        self._swept_at, links = now, 0
        if self._sweep is None:
            self._sweep, self.frontier.has_spilled, self._last_old = (
                self._backlog.sweep(),
                False,
                -1,
            )
        for source in self._sweep:
            _, pending = self.offer(source, is_news=(source.id or 0) <= self._last_old)
            if source.id and not pending and not self.frontier.has_spilled:
                self._backlog.remove(source)
            links += len(source.links) + 10
            if links >= SWEPT_LINKS or (is_low and not self._is_low()):
                return
        self._sweep = None

    def _adopt(self, url: str) -> None:
        """Where a seed leads counts as a seed, but for the user's headers and the address guard."""
        if self._scope.refusal(url, 0):
            self.frontier.forget_done()
        self._scope.add_seed(url)
        add_seeds(self._run.db, [(url, False)], given=False)

    def _give_up_guess(self, answered: str) -> None:
        """Once http has answered, the guess at https needs no other try."""
        if answered.startswith("http:") and (guess := normalize(f"https{answered[4:]}")):
            self._run.db.execute(
                "UPDATE pages SET retry_at = NULL"
                " WHERE key = ? AND url IN (SELECT url FROM seeds WHERE url = ? AND guessed)",
                (key_of(guess), guess),
            )

    def _fall_back(self, url: str) -> None:
        plain = normalize(url.replace("https", "http", 1))
        if plain and self.frontier.slot_of(key_of(plain)) != DONE:
            add_seeds(self._run.db, [(plain, False)])
            self._run.requests.add_seed(plain)
            self.offer(Source(Links.of([plain]), seed=1))
