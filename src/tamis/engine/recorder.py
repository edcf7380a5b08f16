"""Recording ended leases: labelled pages, failures, redirects, and what sites have shown."""

import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tamis.arrays import Floats
from tamis.content.links import Links, Role
from tamis.engine.lease import Lease, Visit
from tamis.engine.run_writer import RunWriter
from tamis.engine.sites import Sites
from tamis.net.urls import origin_of, site_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.history import add_listing
from tamis.store.pages import Copy, Label
from tamis.store.seeds import drop_adopted_seeds
from tamis.workers.messages import Kind, Result


class Recorded(NamedTuple):
    """A visit that has been written. `links` is None if it gave no page, listing or redirect."""

    visit: Visit
    page_id: int
    links: Links | None = None
    chances: Floats | None = None


class Recorder:
    def __init__(self, db: Database, focus: Focus, writer: RunWriter, sites: Sites) -> None:
        self._db, self._focus, self._writer, self._sites = db, focus, writer, sites
        self._pages, self._report = writer.pages, writer.report

    def record(self, visits: list[Visit]) -> Iterator[Recorded]:
        """Each visit is written only as it is asked for, after the ones before it were followed."""
        urls = [lease.url for lease, result, _ in visits if result.page]
        labels = iter(self._writer.label(urls, [r.page for _, r, _ in visits if r.page]))
        for visit in visits:
            self._report.outcomes[visit.result.outcome] += 1
            if visit.result.outcome is Outcome.WALL:
                yield self._requeue(visit)
                continue
            for url, target in pairwise([*visit.lease.moved_from, visit.lease.url]):
                self._pages.note(url, visit.lease.origin, Outcome.REDIRECTED, target, time.time())
            yield self._store(visit, *next(labels)) if visit.result.page else self._note(visit)

    def _requeue(self, visit: Visit) -> Recorded:
        """The address that met a wall stays queued, and where it was sent is of no account."""
        lease, result, retracts = visit
        if retracts:
            self._report.outcomes[retracts] -= 1
            self._report.outcomes = +self._report.outcomes  # Without the counts of zero.
            self._report.stored -= retracts is Outcome.STORED
            for url in {lease.first_url, lease.url}:
                self._pages.withdraw(url)
            drop_adopted_seeds(self._db, [*lease.chain[1:], lease.url] if lease.chain else [])
        self._report.last_failure = f"{lease.first_url}: {result.outcome} ({result.detail})"
        return Recorded(visit, self._note_address(lease.first_url, lease, result))

    def _note(self, visit: Visit) -> Recorded:
        lease, result, _ = visit
        if result.listing and lease.is_seed and self._focus.max_depth == 0:
            lease.origin = lease.origin._replace(depth=-1)  # Its entries stand for the seeds.
        page_id = self._note_address(lease.url, lease, result)
        if result.listing:
            links = Links(result.listing.links)
            add_listing(self._db, page_id, result.listing.modified, time.time())
        elif result.outcome is Outcome.REDIRECTED:
            links = Links.of([result.detail], Role.PART)
        else:
            self._note_failure(lease, result)
            return Recorded(visit, page_id)
        self._pages.save_links(page_id, links.blob)
        return Recorded(visit, page_id, links)

    def _note_address(self, url: str, lease: Lease, result: Result) -> int:
        """A listing that fails is marked as one, since the scope rules on it more widely."""
        page_id = self._pages.note(url, lease.origin, result.outcome, _detail(result), time.time())
        if lease.kind is Kind.LISTING and result.outcome in DEFERRED:
            add_listing(self._db, page_id, (), time.time())
        return page_id

    def _note_failure(self, lease: Lease, result: Result) -> None:
        report, detail = self._report, _detail(result)
        if result.outcome in DEFERRED or not report.last_failure:
            report.last_failure = f"{lease.url}: {result.outcome}" + f" ({detail})" * bool(detail)
        if result.response.status == 429:
            cure = "Slow down with --delay" + ", and name yourself with --contact" * (
                not self._focus.contact
            )
            report.block(site_of(lease.url), f"it says that it is asked too often. {cure}.")

    def _store(self, visit: Visit, label: Label, chances: Floats | None) -> Recorded:
        lease, result, _ = visit
        page, response = result.page, result.response
        assert page
        site = self._sites.of(lease.url)
        server = site.servers.get(origin_of(lease.url))
        if server and server.robots and server.robots.opt_out:
            page.facts = page.facts._replace(opt_out=True)
        if lease.is_seed and self._focus.exclude:  # It may be where a seed has led.
            self._writer.vetoes.seeds.add(lease.url)
        body = (response.body, result.compressed, result.size)
        copy = Copy(lease.url, time.time(), response.headers, *body, page, not result.is_rendered)
        page_id = self._writer.store(copy, lease.origin, label)
        self._report.needs_script += page.needs_script
        if page.dropped_links:
            self._report.skipped[Outcome.TOO_MANY_LINKS] += page.dropped_links
        site.pages += page.lang is not None
        site.native += self._focus.speaks(page.lang)
        self._sites.changed.add(site)
        return Recorded(visit, page_id, Links(page.links), chances)


def _detail(result: Result) -> str:
    status = result.response.status
    return result.detail or (f"HTTP {status}" if status >= 400 else "")
