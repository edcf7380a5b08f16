"""A crawl's agenda: links come in from pages and from the backlog, and go out as leases."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tamis.arrays import Ints
from tamis.content.links import Links, Role
from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.recorder import Recorded, Recorder
from tamis.engine.run import Run
from tamis.frontier.admission import Admission
from tamis.frontier.backlog import Backlog
from tamis.frontier.policy import LinkPolicy, followable
from tamis.frontier.queue import LEASED, UNKNOWN, WAITING, Frontier
from tamis.frontier.remainder import Remainder
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.seeds import Seeds
from tamis.frontier.selector import Selector
from tamis.frontier.session_ids import SessionIds
from tamis.frontier.sources import Source
from tamis.frontier.structure.waste import Waste, was_useful
from tamis.net.urls import key_of, normalize, site_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.store.pages import Origin
from tamis.workers.messages import Kind

SWEEP_SECONDS = 2.0
SWEPT_LINKS = 5000
SITEMAPS_A_ROBOTS = 100

_ORIGINAL = "SELECT url FROM pages WHERE id = (SELECT duplicate_of FROM pages WHERE id = ?)"


class Scheduler:
    """With `resume` false, the backlog of earlier runs is left for a later crawl."""

    def __init__(self, run: Run, scorer: LinkScorer, resume: bool = True) -> None:
        self._run, self._scorer, self._resume = run, scorer, resume
        self.frontier = frontier = Frontier(scorer.width, run.capacity)
        self.backlog = Backlog(run.db, run.focus, run.writer.started_at)
        self._policy = LinkPolicy(run.db, run.focus, run.sites)
        self.seeds = Seeds(run, self._policy.scope, frontier, self.backlog)
        self._recorder = Recorder(run.db, run.focus, run.writer, run.sites)
        self._waste = Waste(run.db)
        self._selector = Selector(frontier, scorer, run.dispatcher, self._waste)
        self._admission = Admission(
            frontier, scorer, self._selector, self._policy, self.backlog, run.report.skipped
        )
        self._remainder = Remainder(run.db, frontier, scorer.has_odds)
        self._session_ids = SessionIds()
        self._last_old = run.db.one("SELECT coalesce(max(id), 0) FROM pages")
        self._sweep: Iterator[Source] | None = self.backlog.sweep() if resume else None
        self._swept_at = 0.0

    def window(self, remaining: int) -> int:
        return self._selector.stretch(remaining)

    def has_plenty(self, remaining: int) -> bool:
        return self._selector.has_plenty(remaining)

    def reopen(self, site: int) -> None:
        self._selector.reopen(site)

    def is_done(self) -> bool:
        """Whether there is nothing to take. Leases that a middleware holds may still bring more."""
        return not (self._has_more_on_disk() or self.frontier.has_waiting())

    def is_running_low(self) -> bool:
        return not self._has_more_on_disk() and self._scorer.is_running_low(self.frontier)

    def take(self, remaining: int, now: float) -> Lease | None:
        is_low = self._is_low()
        is_due = is_low or now > self._swept_at + SWEEP_SECONDS
        if is_due and self._has_more_on_disk() and not self._is_stocked():
            self._refill(now, is_low)
        while (slot := self._selector.choose(remaining, now)) is not None:
            if lease := self._lease(slot):
                return lease
        return None

    def redirect(self, lease: Lease, url: str) -> bool:
        """A redirect's target is claimed, so that no other lease fetches it meanwhile."""
        depth, frontier = lease.origin.depth, self.frontier
        if self._policy.scope.refusal(url, depth, lease.kind is Kind.LISTING):
            if not lease.is_seed:
                return False
            frontier.forget_done()  # It may have been refused as a link.
        if frontier.slot_of(key := key_of(url)) == UNKNOWN:
            role = Role.LISTING if lease.kind is Kind.LISTING else Role.PART
            self.offer(Source(Links.of([url], role), depth=depth, seed=lease.is_seed))
        if (slot := frontier.slot_of(key)) < 0 or frontier.state[slot] != WAITING:
            return False
        frontier.state[slot] = LEASED
        return True

    def settle(self, visits: list[Visit]) -> None:
        self.follow(list(self.record(visits)))
        self.replenish()

    def record(self, visits: list[Visit]) -> Iterator[tuple[Visit, Source | None]]:
        """Write the visits, and give each with the links that it found. Each must be `follow`ed."""
        depths, paid = self.frontier.links["depth"], list(filter(None, map(self._paid, visits)))
        for lease, _, _ in paid:  # A shorter way may have been found while it was under way.
            if lease.slot >= 0 and (depth := depths[lease.slot]) < lease.origin.depth:
                lease.origin = lease.origin._replace(depth=int(depth))
        for recorded in self._recorder.record(paid):
            visit, source = recorded.visit, self._source_of(recorded)
            for seed in self.seeds.settle(visit, source) if visit.lease.is_seed else ():
                self.offer(seed)
            yield visit, source

    def replenish(self) -> None:
        """Queue the links that have come to light in other ways than on the last pages."""
        for source in self._scorer.replenish(self.frontier):
            self.offer(source, is_news=False)
        self._queue_sitemaps()
        self._selector.is_outdated = True

    def follow(self, recorded: list[tuple[Visit, Source | None]]) -> list[int]:
        """Queue the links of recorded visits and learn from them. Gives how many each adds."""
        trails, fresh, sources = self.frontier.links["trail"], [], []
        for (lease, _, _), source in recorded:
            if source and lease.slot >= 0:
                source.slot, source.trail = lease.slot, int(trails[lease.slot])
                fresh.append((lease, source))
            if source and len(source.links) and not (source.page and source.page.nofollow):
                sources.append(source)
        self._scorer.sift(fresh)
        added = dict(zip(sources, self._queue_links(sources), strict=True))
        counts = [added.get(source, 0) if source else 0 for _, source in recorded]
        for (visit, source), new_links in zip(recorded, counts, strict=True):
            if visit.lease.slot >= 0:
                self._learn(visit, source, new_links)
            self._end(visit)
        return counts

    def release(self, lease: Lease) -> None:
        """Forget the links that a lease has claimed, so that they may be entered again."""
        self.frontier.drop(self._claimed_by(lease))

    def offer(self, source: Source, is_news: bool = True) -> tuple[int, int]:
        """Gives how many of the source's links are new, and how many are pending."""
        return self._offer([source], is_news)[0]

    def flush(self) -> bool:
        return False

    def checkpoint(self, in_full: bool) -> None:
        run = self._run
        run.report.pending = self._remainder.count(run.report, in_full) + len(self.backlog.left)
        run.report.more_pending = self._has_more_on_disk()
        if in_full:
            run.db.save_setting(self._scorer.setting(run.labeller), self._scorer.save())
        if in_full and not (run.report.more_pending or len(self.frontier)):
            self.backlog.clear()

    def _offer(self, sources: list[Source], is_news: bool) -> list[tuple[int, int]]:
        self._selector.is_outdated = True
        for source in sources:
            if source.seed or (self._run.focus.max_depth is not None and not source.is_retry):
                for nearer in self.backlog.bring_nearer(source):
                    self._admission.offer([nearer], is_news=False, weigh_again=False)
        return self._admission.offer(sources, is_news, not self._selector.is_hurried)

    def _end(self, visit: Visit) -> None:
        lease, result, retracts = visit
        is_walled = result.outcome is Outcome.WALL
        ended = [lease.first_url] if is_walled else [*lease.moved_from, lease.url]
        if result.outcome in DEFERRED:
            self.backlog.left.add(key_of(ended[-1]))
        self.frontier.mark_done(map(key_of, ended))
        if lease.chain and not retracts:
            self.release(lease)

    def _learn(self, visit: Visit, source: Source | None, new_links: int) -> None:
        lease, is_useful = visit.lease, was_useful(visit.result, new_links)
        self._scorer.learn(self.frontier, lease, source, new_links)
        if is_useful is None:
            return
        if not lease.is_seed:
            chances = source.chances if source and is_useful else None
            is_kept = chances is not None and max(chances.tolist()) > 0.5
            self._remainder.note(lease.slot, is_kept)
            self._selector.stock.note_result(is_kept)
            if chances is not None and self._scorer.lanes > 1 and chances[lease.lane] > 0.5:
                self._selector.reward(lease.lane)
        if self._waste.learn(lease.first_url, is_useful):
            self._selector.recall_postponed(key_of(site_of(lease.first_url)))

    def _lease(self, slot: int) -> Lease | None:
        """None if the link turns out to need no request."""
        frontier, url = self.frontier, self.frontier.urls[slot]
        _, _, parent, _, _, depth, _, role, seed, doubtful, *_ = frontier.links[slot].item()
        if not seed and (
            why := self._policy.objection(url, role, bool(doubtful))
            or self._scorer.objection(frontier, slot)
        ):
            self._run.report.skipped[why] += 1
            frontier.drop(np.array([slot]))
            return None
        frontier.state[slot] = LEASED
        origin = Origin(
            depth, parent or None, None if seed else self._scorer.choose(frontier, slot)
        )
        if not seed and (bare := self._session_ids.stripped(url)) != url:
            self.settle([refusal(Lease(url, origin=origin), Outcome.REDIRECTED, bare)])
            return None
        lease = Lease(url, Kind.LISTING if role == Role.LISTING else Kind.PAGE, origin, slot)
        lease.lane, lease.with_contexts = int(frontier.lane[slot]), not self._selector.is_hurried
        lease.is_seed, lease.guessed, lease.is_doubtful = seed > 0, seed > 1, bool(doubtful)
        return lease

    def _paid(self, visit: Visit) -> Visit | None:
        """A lease that was cut off is recorded as far as it came, so the next run starts there."""
        lease, result, _ = visit
        if result.outcome is Outcome.NO_BUDGET:
            self.frontier.state[self._claimed_by(lease)] = WAITING
        elif result.outcome is Outcome.RESTING:
            self._postpone(lease, result.detail)
        else:
            return visit
        if lease.slot >= 0 and lease.chain and lease.url not in lease.chain:
            so_far = replace(lease, url=lease.chain[-1], chain=lease.chain[:-1])
            return refusal(so_far, Outcome.REDIRECTED, lease.url)
        return None

    def _postpone(self, lease: Lease, why: str) -> None:
        report, site = self._run.report, site_of(lease.url)
        self.backlog.postpone(lease.url)
        self.frontier.mark_done([key_of(lease.url)])
        if lease.url in lease.chain:
            self.release(lease)
        report.skipped[Outcome.RESTING] += 1
        report.last_failure = report.last_failure or f"{lease.url}: {Outcome.RESTING} ({why})"
        if site not in report.blocked:
            hint = "" if self._run.focus.contact else ", and name yourself with --contact"
            report.block(site, f"{why}. Run the command again later{hint}.")

    def _source_of(self, recorded: Recorded) -> Source | None:
        visit, page_id, links, chances = recorded
        if links is None:
            return None
        lease, page, focus = visit.lease, visit.result.page, self._run.focus
        source = Source(links, page_id, key_of(site_of(lease.url)), lease.origin.depth, page=page)
        source.url = lease.url
        if page:
            source.chances = chances
            source.is_barren = self._policy.traps.is_barren(visit, source.site)
            source.followed = followable(links, focus, focus.speaks(page.lang) or not source.depth)
            if self._session_ids.is_suspect(lease.url) and not page.is_notice:
                self._session_ids.learn(lease.url, self._run.db.one(_ORIGINAL, page_id))
        return source

    def _queue_links(self, sources: list[Source]) -> list[int]:
        is_put_off = self._is_stocked() and all(source.page for source in sources)
        counts = self._put_off(sources) if is_put_off else self._offer(sources, is_news=True)
        for source, (new_links, pending) in zip(sources, counts, strict=True):
            if pending or self.frontier.has_spilled or self.backlog.has_postponed:
                self.backlog.add(source)
            assignment = self._run.sites[source.site].assignment
            assignment.promise += 0.2 * (new_links / len(source.links) - assignment.promise)
        return [new_links for new_links, _ in counts]

    def _put_off(self, sources: list[Source]) -> list[tuple[int, int]]:
        """Leave the links unread for a sweep to find, and only count those that seem new."""
        self.frontier.has_spilled = True
        slots = (self.frontier.find(source.links.keys.tolist()) for source in sources)
        return [(int((each == UNKNOWN).sum()), len(each)) for each in slots]

    def _queue_sitemaps(self) -> None:
        """They wait behind every other link. They are filed as links of the robots.txt."""
        found, pages = self._run.dispatcher.robots.sitemaps, self._run.writer.pages
        while found:
            origin, named = found.pop()
            hrefs = (origin * url.startswith("/") + url for url in named[:SITEMAPS_A_ROBOTS])
            source = Source(Links.of(filter(None, map(normalize, hrefs)), Role.LISTING), depth=0)
            if self.offer(source)[1]:
                url = f"{origin}/robots.txt"
                source.id = pages.note(url, Origin(), Outcome.LISTING, "", time.time())
                pages.save_links(source.id, source.links.blob)
                self.backlog.add(source)

    def _claimed_by(self, lease: Lease) -> Ints:
        slots = self.frontier.find([key_of(url) for url in {*lease.chain, lease.url}])
        return slots[slots >= 0]

    def _has_more_on_disk(self) -> bool:
        return self._resume and (self._sweep is not None or self.frontier.has_spilled)

    def _is_stocked(self) -> bool:
        """Under a limit of depth, no link can wait: it may be a shorter way to another."""
        return self._selector.stock.is_full and self._resume and self._run.focus.max_depth is None

    def _is_low(self) -> bool:
        return len(self.frontier) < self.frontier.capacity // 4

    def _refill(self, now: float, is_low: bool) -> None:
        """A low frontier is filled only part way, so that nothing spills and the sweep can end."""
        self._swept_at, links = now, 0
        if self._sweep is None:
            self._sweep, self._last_old = self.backlog.sweep(), -1
            self.frontier.has_spilled = False
        for source in self._sweep:
            _, pending = self.offer(source, is_news=(source.id or 0) <= self._last_old)
            if not pending and not self.frontier.has_spilled:
                self.backlog.remove(source)
            links += len(source.links) + 10
            if links >= SWEPT_LINKS or (is_low and not self._is_low()):
                return
        self._sweep = None
