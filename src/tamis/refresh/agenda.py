"""A refresh's agenda: listings first, then stale pages and the new links that they bring."""

import time
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats, Ints, Mask
from tamis.content.links import Links, Role
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import Lease, Visit
from tamis.engine.run import Run
from tamis.frontier.plan import Plan
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.scorer import LinkScorer, Source
from tamis.outcomes import Outcome
from tamis.refresh.listings import ListingRecord
from tamis.refresh.staleness import Staleness
from tamis.refresh.verdicts import STORED, Verdict, keep_validators, validators, verdict_on
from tamis.store.pages import Origin
from tamis.workers.messages import Kind

LISTING_SHARE, SAMPLE_SHARE, NEW_SHARE = 0.25, 0.2, 0.33
LARGE_SITE = 20
LISTING_SECONDS = 5.0
LOOKS_A_PLAN = 10
NEW_PAGES_UNBUDGETED = 1000
CARRIED_LINKS = 5000
DUE_CHANCE = 0.01

_CONFIRM = "UPDATE pages SET checked_at = ?, misses = 0, failures = 0 WHERE id = ?"
_FAIL = "UPDATE pages SET failures = min(failures + 1, 9) WHERE id = ?"
_MISS = """
    UPDATE pages SET misses = misses + 1, checked_at = ?, outcome = iif(misses, 'gone', outcome)
    WHERE id = ?
"""


class RefreshAgenda(Scheduler):
    """Without a budget, every kept page is looked at once. With `patience`, a page is left alone
    until it may well be stale or that many seconds have passed."""

    def __init__(
        self, run: Run, scorer: LinkScorer, budget: int | None, patience: float | None
    ) -> None:
        super().__init__(run, scorer, resume=False)
        self._db, self._budget, self._patience, self._began = run.db, budget, patience, time.time()
        self.staleness_model = Staleness(run.db, self._began)
        inventory = self.staleness_model.inventory
        self._open = np.ones(len(inventory), bool) if budget else inventory.kept.copy()
        due = self.staleness_model.claims.due(self._began) if budget and budget > 1 else []
        self._listings = due[: max(1, round(LISTING_SHARE * (budget or 0)))]
        self._reading: dict[Lease, ListingRecord] = {}
        self._looking: dict[Lease, tuple[int, Row]] = {}
        self._old_links: dict[Lease, bytes | None] = {}
        self._since: dict[Lease, float] = {}
        self._stride = max(LOOKS_A_PLAN, (budget or len(inventory)) // 10)
        self._stale, self._planned, self._learned = Plan([]), 0, self._stride
        self._new_taken = self._old_taken = 0
        if not budget:
            run.report.budget = 4 * int(self._open.sum()) + NEW_PAGES_UNBUDGETED
        for url, depth, parent in run.db.setting("new links") or ():
            self.offer(Source(Links.of([url]), parent, depth=depth - 1))
        run.before_commit.append(self._carry_links)

    def window(self, remaining: int) -> int:
        return self._stride if self._budget else super().window(remaining) + self._stride

    def reopen(self, site: int) -> None:
        super().reopen(site)
        self._stale.reopen(site)

    def is_done(self) -> bool:
        no_new = super().is_done() or not self._may_take_new()
        return no_new and not (self._listings or self._planned or self._learned)

    def take(self, dispatcher: Dispatcher, remaining: int, now: float) -> Lease | None:
        self._run.report.pending = self._planned + len(self.frontier)
        if self._listings:
            listing = self._listings.pop(0)
            lease = Lease(listing.url, Kind.LISTING, Origin(listing.depth))
            self._reading[lease] = listing
            return lease
        if self._reading and time.time() < self._began + LISTING_SECONDS:
            return None
        if self._learned >= self._stride or (self._learned and not self._planned):
            self._replan(remaining)
        has_new = len(self.frontier) and self._may_take_new()
        if has_new and (new := super().take(dispatcher, remaining, now)):
            self._new_taken += 1
            return new
        return self._take_old(dispatcher, now)

    def hand_back(self, lease: Lease) -> None:
        super().hand_back(lease)
        self._reading.pop(lease, None)
        self._looking.pop(lease, None)

    def settle(self, visits: list[Visit]) -> None:
        listings = [(self._reading.pop(v.lease), v) for v in visits if v.lease in self._reading]
        for listing, (lease, _) in listings:
            self._since[lease] = listing.read_at
            self._old_links[lease] = self._db.one(
                "SELECT links FROM links WHERE page = ?", listing.id
            )
        super().settle([v for v in visits if v.lease not in self._looking or self._compare(v)])
        for listing, (_, result) in listings:
            keys = Links(result.listing.links).keys if result.listing else None
            self.staleness_model.claims.reread(listing, keys, time.time())
            self._learned = self._stride
        self._learned += len(visits)
        self._old_links.clear()
        self._since.clear()

    def follow(self, lease: Lease, source: Source) -> int:
        """Only the links that a page did not have before are new. Older ones are a crawl's job."""
        links, is_known = source.links, lease in self._old_links
        if is_known or (lease.kind is Kind.LISTING and not source.page):
            before = self._old_links.get(lease)
            fresh = (
                ~np.isin(links.keys, Links(before).keys) if before else links.roles == Role.LISTING
            )
            source.followed = fresh if source.followed is None else fresh & source.followed
            if not (source.page and source.page.nofollow):
                self._backlog.add(source)
        new_links = super().follow(lease, source)
        if source.page or is_known:
            change = "changed" if is_known else "new"
            self._log(source.id, lease, change if source.page else None, new_links)
        return new_links

    def finish(self) -> None:
        self.staleness_model.save_forecast()

    def _carry_links(self) -> None:
        """They commit with the pages that hold them, which will not show them as new again."""
        frontier = self.frontier
        slots = frontier.best_first(np.flatnonzero(frontier.state))
        slots = slots[frontier.links["role"][slots] != Role.LISTING][:CARRIED_LINKS].tolist()
        left = [(frontier.urls[s], *frontier.links[["depth", "parent"]][s].item()) for s in slots]
        self._db.save_setting("new links", left)

    def _may_take_new(self) -> bool:
        if not self._budget:
            return self._new_taken < NEW_PAGES_UNBUDGETED
        return not self._planned or self._new_taken < NEW_SHARE * (
            self._new_taken + self._old_taken
        )

    def _replan(self, remaining: int) -> None:
        """Only the pages that the budget can cover are planned, so a busy site is waited for."""
        inventory, (staleness, gains) = self.staleness_model.inventory, self.staleness_model.gains()
        wanted = self._open
        if self._patience:
            is_overdue = inventory.checked_at < self._began - self._patience
            wanted = wanted & (
                (staleness >= DUE_CHANCE) | is_overdue | ~self.staleness_model.was_checked
            )
        gains[self._samples(wanted, gains)] += gains.max(initial=0)
        places = np.flatnonzero(wanted)
        places = places[np.argsort(-gains[places], kind="stable")[:remaining]]
        columns = (-gains[places], places, inventory.sites[places])
        self._stale = Plan([sorted(zip(*(column.tolist() for column in columns), strict=True))])
        self._planned, self._learned = len(places), 0

    def _samples(self, wanted: Mask, gains: Floats) -> Ints:
        """Early in a round each large site is sampled once, since a burst shows in no other way."""
        inventory, room = (
            self.staleness_model.inventory,
            int(SAMPLE_SHARE * (self._budget or 0)) - self._old_taken,
        )
        sites, is_seen = (
            inventory.site_index,
            self.staleness_model.claims.vouched()[0] >= self._began,
        )
        unseen = np.bincount(sites, inventory.kept) * (
            np.bincount(sites, is_seen | ~self._open) == 0
        )
        places = np.flatnonzero(wanted & (unseen[sites] >= LARGE_SITE))
        places = places[np.argsort(-gains[places], kind="stable")]
        places = places[np.unique(sites[places], return_index=True)[1]]
        return places[np.argsort(-gains[places] * unseen[sites[places]])][: max(0, room)]

    def _take_old(self, dispatcher: Dispatcher, now: float) -> Lease | None:
        while self._stale.heads(lambda site: dispatcher.is_open(site, now)):
            place, site = self._stale.pop(0)
            self._stale.reopen(site)
            self._open[place] = False
            self._planned -= 1
            old = self._db.execute(
                STORED, (int(self.staleness_model.inventory.ids[place]),)
            ).fetchone()
            if not old["url"].startswith("http"):  # An imported file.
                self._learned += 1
                continue
            lease = Lease(
                old["url"], origin=Origin(old["depth"], old["parent"]), validators=validators(old)
            )
            self._looking[lease] = (place, old)
            self._old_taken += 1
            return lease
        return None

    def _compare(self, visit: Visit) -> bool:
        """Note what a look has found. True if it is still to be recorded, as a crawl would."""
        (lease, result), db = visit, self._db
        place, old = self._looking.pop(lease)
        verdict = verdict_on(db, old, visit)
        if verdict is Verdict.CHANGED:
            self.staleness_model.note(place, True)
            self._since[lease] = old["checked_at"]
            if old["outcome"] != Outcome.GONE:
                self._old_links[lease] = old["links"]
            return True
        if verdict is Verdict.UNKNOWN:
            db.execute(_FAIL, (old["id"],))
            if result.page:
                result.outcome, result.detail = Outcome.SERVER_ERROR, "an error page that says 200"
            result.page = result.listing = None
            return True
        if verdict is Verdict.SAME:
            self.staleness_model.note(place, False)
            keep_validators(db, old, result.response.headers)
            db.execute(_CONFIRM, (time.time(), old["id"]))
            self._since[lease] = old["checked_at"]
            self._log(old["id"], lease, None)
        else:
            self._miss(old, lease)
        if lease.url != old["url"]:
            return True
        outcome = Outcome.UNCHANGED if verdict is Verdict.SAME else Outcome.NOT_FOUND
        self._run.report.outcomes[outcome] += 1
        self.frontier.drop(self._held_by(lease))
        return False

    def _miss(self, old: Row, lease: Lease) -> None:
        """A page is gone after two rounds in a row have missed it. Its copy stays."""
        self._db.execute(_MISS, (time.time(), old["id"]))
        if old["misses"] == 1:
            self.recorder.pages.duplicates.release(old["id"])
            self._log(old["id"], lease, "gone")

    def _log(self, page: int | None, lease: Lease, change: str | None, new_links: int = 0) -> None:
        now, report = time.time(), self._run.report
        values = (page, report.run, self._since.pop(lease, now), now, change, new_links)
        self._db.execute("INSERT INTO checks VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
        if change:
            report.changes[change] += 1
