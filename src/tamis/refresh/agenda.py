"""A refresh's agenda: listings first, then stale pages and the new links that they bring."""

import time
from collections.abc import Iterable
from itertools import groupby
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats, Ints, Mask
from tamis.content.links import Links, Role
from tamis.engine.lease import Lease, Visit
from tamis.engine.run import Run
from tamis.frontier.plan import Plan
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.sources import Source
from tamis.outcomes import DEFERRED, Outcome
from tamis.refresh.checks import Checks, Earlier, Look
from tamis.refresh.detection.comparer import Comparer
from tamis.refresh.listings import ListingRecord
from tamis.refresh.staleness import Staleness
from tamis.refresh.verdicts import STORED, fingerprint_of, validators
from tamis.refresh.vetoed import barred_keys, hub_keys
from tamis.store.database import as_json
from tamis.store.pages import Origin
from tamis.workers.messages import Kind

LISTING_SHARE, SAMPLE_SHARE, NEW_SHARE = 0.25, 0.2, 0.33
LARGE_SITE = 20
LISTING_SECONDS = 5.0
LOOKS_A_PLAN = 10
NEW_PAGES_UNBUDGETED = 1000
CARRIED_LINKS = 5000
DUE_CHANCE = 0.01

_NOT_ASKED = (Outcome.NO_BUDGET, Outcome.RESTING)
_TWINS = """
    SELECT key FROM pages
    WHERE flaw = 'duplicate' AND duplicate_of IN (SELECT value FROM json_each(?))
"""
_STALE_TWINS = """
    SELECT p.key FROM pages p JOIN pages o ON o.id = p.duplicate_of
    JOIN versions v ON v.id = o.version
    WHERE p.duplicate_of IS NOT NULL AND p.flaw = 'duplicate' AND p.outcome = 'stored'
        AND v.since > p.checked_at AND v.id > (SELECT min(id) FROM versions WHERE page = o.id)
"""


class RefreshAgenda:
    """Without a budget, every kept page is looked at once. With `patience`, a page is left alone
    until it may well be stale or that many seconds have passed.

    The duplicates of a page that has changed are looked at too, since they may not have.
    """

    def __init__(
        self, run: Run, scheduler: Scheduler, budget: int | None, patience: float | None
    ) -> None:
        self._run, self._db, self._scheduler = run, run.db, scheduler
        self._budget, self._patience, self._began = budget, patience, time.time()
        self._staleness = Staleness(run.db, self._began)
        self._inventory = inventory = self._staleness.inventory
        self.comparer = Comparer(run.db, self._stored)
        self._checks = Checks(run, scheduler, self._staleness, self.comparer)
        self._open = np.ones(len(inventory), bool) if budget else inventory.kept.copy()
        self._open[inventory.places(hub_keys(run.db))] = True
        self._open[inventory.places(barred_keys(run.db, run.focus))] = False
        self._is_twin, self._is_taken = np.zeros((2, len(inventory)), bool)
        due = self._staleness.claims.due(self._began) if budget and budget > 1 else []
        self._listings = due[: max(1, round(LISTING_SHARE * (budget or 0)))]
        self._reading: dict[Lease, ListingRecord] = {}
        self._looking: dict[Lease, Look] = {}
        self._stride = max(LOOKS_A_PLAN, (budget or len(inventory)) // 10)
        self._stale, self._planned, self._learned = Plan([]), 0, self._stride
        self._new_taken = self._old_taken = self._unplanned = 0
        self._open_twins(run.db.execute(_STALE_TWINS))
        if not budget:
            run.report.budget = 4 * int(self._open.sum()) + NEW_PAGES_UNBUDGETED
        for url, depth, parent in run.db.setting("new links") or ():
            scheduler.offer(Source(Links.of([url]), parent, depth=depth - 1))
        self._left: list[tuple[str, int, int | None]] = []

    def window(self, remaining: int) -> int:
        return self._stride + (0 if self._budget else self._scheduler.window(remaining))

    def has_plenty(self, remaining: int) -> bool:
        return False

    def reopen(self, site: int) -> None:
        self._scheduler.reopen(site)
        self._stale.reopen(site)

    def is_done(self) -> bool:
        no_new = self._scheduler.is_done() or not self._may_take_new()
        return no_new and not (self._listings or self._planned or self._learned)

    def take(self, remaining: int, now: float) -> Lease | None:
        if self._listings:
            listing = self._listings.pop(0)
            lease = Lease(listing.url, Kind.LISTING, Origin(listing.depth))
            self._reading[lease] = listing
            return lease
        if self._reading and time.time() < self._began + LISTING_SECONDS:
            return None
        if self._learned >= self._stride or (self._learned and not self._planned):
            self._replan(remaining)
        has_new = len(self._scheduler.frontier) and self._may_take_new()
        if has_new and (new := self._scheduler.take(remaining, now)):
            self._new_taken += 1
            return new
        return self._take_old(now)

    def redirect(self, lease: Lease, url: str) -> bool:
        return self._scheduler.redirect(lease, url)

    def settle(self, visits: list[Visit]) -> None:
        listings = [(self._reading.pop(v.lease), v) for v in visits if v.lease in self._reading]
        listings = [(listing, v) for listing, v in listings if v.result.outcome not in _NOT_ASKED]
        for listing, (lease, result, _) in listings:
            links = self._db.one("SELECT links FROM links WHERE page = ?", listing.id)
            if result.listing:
                self._checks.earlier[lease.url] = Earlier(listing.read_at, links)
        self._record([each for visit in visits for each in self._sort(visit)])
        for listing, (_, result, _) in listings:
            keys = Links(result.listing.links).keys if result.listing else None
            self._staleness.claims.reread(listing, keys, time.time())
            self._learned = self._stride
        self._learned += len(visits)

    def conclude(self) -> None:
        """The run is over, and has corrected its texts if it could."""
        self._checks.touched.conclude()

    def flush(self) -> bool:
        if (visits := self._checks.flush()) is not None:
            self._record(visits)
        elif not self._may_take_new() and not self._scheduler.is_done():
            self._run.report.budget = self._run.report.requests  # All that new links may have.
        return visits is not None

    def checkpoint(self, in_full: bool) -> None:
        """New links commit with the pages that hold them, which will not show them as new again."""
        frontier = self._scheduler.frontier
        slots = frontier.best_first(np.flatnonzero(frontier.state))
        slots = slots[frontier.links["role"][slots] != Role.LISTING][:CARRIED_LINKS].tolist()
        left = [(frontier.urls[s], *frontier.links[["depth", "parent"]][s].item()) for s in slots]
        self._db.save_setting("new links", [*left, *self._left])
        waiting = self._planned + self._unplanned + len(self._looking) + self._checks.unchecked
        self._run.report.pending = waiting + len(frontier) + len(self._left)
        if in_full:
            self._staleness.save_forecast()
            self._checks.counters.save()

    def _stored(self, lease: Lease) -> Row | None:
        return look.old if (look := self._looking.get(lease)) else None

    def _sort(self, visit: Visit) -> list[Visit]:
        """Gives what is to be recorded as a crawl would record it."""
        lease, result, retracts = visit
        if retracts and self._checks.retract(visit):
            return []
        if not (look := self._looking.pop(lease, None)):
            is_left = result.outcome in (*DEFERRED, Outcome.RESTING) and lease.kind is Kind.PAGE
            if is_left and len(self._left) < CARRIED_LINKS:
                self._left.append((lease.first_url, lease.origin.depth, lease.origin.parent))
            return [visit]
        if result.outcome in _NOT_ASKED:
            self._checks.unchecked += 1
            return [visit]
        return self._checks.see(look, visit)

    def _record(self, visits: list[Visit]) -> None:
        """A retraction undoes what was logged of an earlier visit, so that must come first."""
        for _, some in groupby(visits, lambda visit: visit.retracts is None):
            self._checks.follow(list(self._scheduler.record(list(some))))
        self._scheduler.replenish()
        if changed := self._checks.changed:
            self._open_twins(self._db.execute(_TWINS, (as_json(changed),)))
            changed.clear()

    def _open_twins(self, rows: Iterable[Row]) -> None:
        places = self._inventory.places(np.array([key for (key,) in rows], np.int64))
        places = places[places < len(self._inventory)]
        if len(places := places[~self._is_taken[places]]):
            self._open[places] = self._is_twin[places] = True
            self._learned = max(self._learned, 1)

    def _may_take_new(self) -> bool:
        if not self._budget:
            return self._new_taken < NEW_PAGES_UNBUDGETED
        return not self._planned or self._new_taken < NEW_SHARE * (
            self._new_taken + self._old_taken
        )

    def _replan(self, remaining: int) -> None:
        """Only the pages that the budget can cover are planned, so a busy site is waited for."""
        inventory, (staleness, gains) = self._inventory, self._staleness.gains()
        wanted = self._open
        if self._patience:
            is_overdue = inventory.checked_at < self._began - self._patience
            wanted = wanted & (
                (staleness >= DUE_CHANCE) | is_overdue | ~self._staleness.was_checked
            )
        wanted = np.logical_or(wanted, self._open & self._is_twin)
        gains[self._is_twin] += gains.max(initial=0)
        gains[self._samples(wanted, gains)] += gains.max(initial=0)
        places = np.flatnonzero(wanted)
        places = places[np.argsort(-gains[places], kind="stable")[:remaining]]
        columns = (np.zeros_like(places), -gains[places], places, inventory.sites[places])
        self._stale = Plan([sorted(zip(*(column.tolist() for column in columns), strict=True))])
        self._planned, self._learned = len(places), 0
        self._unplanned = int(wanted.sum()) - len(places)

    def _samples(self, wanted: Mask, gains: Floats) -> Ints:
        """Early in a round each large site is sampled once, since a burst shows in no other way."""
        inventory, room = (
            self._inventory,
            int(SAMPLE_SHARE * (self._budget or 0)) - self._old_taken,
        )
        sites, is_seen = (
            inventory.site_index,
            self._staleness.claims.vouched()[0] >= self._began,
        )
        unseen = np.bincount(sites, inventory.kept) * (
            np.bincount(sites, is_seen | ~self._open) == 0
        )
        places = np.flatnonzero(wanted & (unseen[sites] >= LARGE_SITE))
        places = places[np.argsort(-gains[places], kind="stable")]
        places = places[np.unique(sites[places], return_index=True)[1]]
        return places[np.argsort(-gains[places] * unseen[sites[places]])][: max(0, room)]

    def _take_old(self, now: float) -> Lease | None:
        while self._stale.heads(lambda site: self._run.dispatcher.is_open(site, now)):
            place, site = self._stale.pop(0)
            self._stale.reopen(site)
            self._open[place], self._is_taken[place] = False, True
            self._planned -= 1
            old = self._db.execute(STORED, (int(self._inventory.ids[place]),)).fetchone()
            if not old["url"].startswith("http"):  # An imported file.
                self._learned += 1
                continue
            lease = Lease(old["url"], origin=Origin(old["depth"], old["parent"]))
            self._looking[lease] = look = Look(place, old, bool(self._is_twin[place]))
            lease.stored = fingerprint_of(old)
            lease.validators = [] if look.is_twin else validators(old)
            self._old_taken += 1
            return lease
        return None
