"""A refresh's agenda: listings first, then stale pages and the new links that they bring."""

import time
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats, Ints, Mask
from tamis.content.links import Links, Role
from tamis.crawl.gate import Gate
from tamis.crawl.harvest import Harvest
from tamis.crawl.lease import Lease, Visit
from tamis.crawl.plan import Plan
from tamis.crawl.ranker import Ranker, Source
from tamis.crawl.run import Run
from tamis.fresh.listings import Listing
from tamis.fresh.outlook import Outlook
from tamis.fresh.verdicts import STORED, Verdict, keep_validators, validators, verdict_on
from tamis.outcomes import Outcome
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


class Revisit(Harvest):
    """Without a budget, every kept page is looked at once. With `patience`, a page is left alone
    until it may well be stale or that many seconds have passed."""

    def __init__(
        self, run: Run, ranker: Ranker, budget: int | None, patience: float | None
    ) -> None:
        super().__init__(run, ranker, resume=False)
        self._db, self._budget, self._patience, self._began = run.db, budget, patience, time.time()
        self.outlook = Outlook(run.db, self._began)
        stock = self.outlook.stock
        self._open = np.ones(len(stock), bool) if budget else stock.kept.copy()
        due = self.outlook.claims.due(self._began) if budget and budget > 1 else []
        self._listings = due[: max(1, round(LISTING_SHARE * (budget or 0)))]
        self._reading: dict[Lease, Listing] = {}
        self._looking: dict[Lease, tuple[int, Row]] = {}
        self._old_links: dict[Lease, bytes | None] = {}
        self._since: dict[Lease, float] = {}
        self._stride = max(LOOKS_A_PLAN, (budget or len(stock)) // 10)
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

    def take(self, gate: Gate, remaining: int, now: float) -> Lease | None:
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
        if has_new and (new := super().take(gate, remaining, now)):
            self._new_taken += 1
            return new
        return self._take_old(gate, now)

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
            self.outlook.claims.reread(listing, keys, time.time())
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
        self.outlook.save_forecast()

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
        stock, (staleness, gains) = self.outlook.stock, self.outlook.gains()
        wanted = self._open
        if self._patience:
            is_overdue = stock.checked_at < self._began - self._patience
            wanted = wanted & ((staleness >= DUE_CHANCE) | is_overdue | ~self.outlook.was_checked)
        gains[self._samples(wanted, gains)] += gains.max(initial=0)
        places = np.flatnonzero(wanted)
        places = places[np.argsort(-gains[places], kind="stable")[:remaining]]
        columns = (-gains[places], places, stock.sites[places])
        self._stale = Plan([sorted(zip(*(column.tolist() for column in columns), strict=True))])
        self._planned, self._learned = len(places), 0

    def _samples(self, wanted: Mask, gains: Floats) -> Ints:
        """Early in a round each large site is sampled once, since a burst shows in no other way."""
        stock, room = self.outlook.stock, int(SAMPLE_SHARE * (self._budget or 0)) - self._old_taken
        sites, is_seen = stock.site_index, self.outlook.claims.vouched()[0] >= self._began
        unseen = np.bincount(sites, stock.kept) * (np.bincount(sites, is_seen | ~self._open) == 0)
        places = np.flatnonzero(wanted & (unseen[sites] >= LARGE_SITE))
        places = places[np.argsort(-gains[places], kind="stable")]
        places = places[np.unique(sites[places], return_index=True)[1]]
        return places[np.argsort(-gains[places] * unseen[sites[places]])][: max(0, room)]

    def _take_old(self, gate: Gate, now: float) -> Lease | None:
        while self._stale.heads(lambda site: gate.is_open(site, now)):
            place, site = self._stale.pop(0)
            self._stale.reopen(site)
            self._open[place] = False
            self._planned -= 1
            old = self._db.execute(STORED, (int(self.outlook.stock.ids[place]),)).fetchone()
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
            self.outlook.note(place, True)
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
            self.outlook.note(place, False)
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
