"""Recording ended leases: labelled pages, failures, redirects, and what sites have shown."""

import time
from collections.abc import Iterator
from itertools import pairwise

from tamis.arrays import Floats
from tamis.content.links import Links, Role
from tamis.engine.lease import Lease, Visit
from tamis.engine.report import Report
from tamis.engine.sites import Site, Sites
from tamis.frontier.backlog import followable
from tamis.frontier.scorer import Source
from tamis.net.urls import key_of, site_of
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import Labeller
from tamis.store.pages import Copy, Label, PageWriter
from tamis.workers.messages import Result

# A site's doubtful links are dropped after 16 copies in a row, or 64 pages that say nothing new.
PATIENCE = 64.0
COPY_COST = 4.0
RECOVERY = 0.1
FOREIGN_PAGES = 2
REMEMBERED_GISTS = 200_000

_CLAIM = """
    INSERT INTO claims VALUES (?1, ?3, ?2, min(?2, ?4))
    ON CONFLICT DO UPDATE SET (listing, modified, noticed_at) = (?3, ?2, ?4) WHERE ?2 > modified
"""


def site_objection(site: Site, is_doubtful: bool, must_speak: bool) -> Outcome | None:
    """Why a site's record rules out one of its links."""
    if is_doubtful and site.barren >= PATIENCE:
        return Outcome.TRAP
    if must_speak and site.pages >= FOREIGN_PAGES and not site.native:
        return Outcome.OTHER_LANGUAGE
    return None


class Recorder:
    def __init__(
        self, db: Database, focus: Focus, labeller: Labeller | None, sites: Sites, report: Report
    ) -> None:
        self._db, self._focus, self._labeller = db, focus, labeller
        self._sites, self._report = sites, report
        self.pages = PageWriter(db, report.run)
        self._gists: set[int] = set()

    def record(self, visits: list[Visit]) -> Iterator[tuple[Visit, Source | None]]:
        """Write each visit, and give the links that it found, if it found any."""
        labels = self._labels([visit for visit in visits if visit.result.page])
        for visit in visits:
            lease, result = visit
            self._report.outcomes[result.outcome] += 1
            self._note_chain(lease)
            yield visit, self._store(visit, *next(labels)) if result.page else self._note(visit)

    def _labels(self, visits: list[Visit]) -> Iterator[tuple[Label, Floats | None]]:
        if not self._labeller or not visits:
            return iter([(Label(), None)] * len(visits))
        pages = [result.page for _, result in visits if result.page]
        keys = [key_of(lease.url) for lease, _ in visits]
        judged = self._labeller.judge(keys, [p.evidence for p in pages], [p.bag for p in pages])
        return zip(*judged, strict=True)

    def _note_chain(self, lease: Lease) -> None:
        for url, target in pairwise([*lease.moved_from, lease.url]):
            self.pages.note(url, lease.origin, Outcome.REDIRECTED, target, time.time())

    def _note(self, visit: Visit) -> Source | None:
        lease, result = visit
        detail = _detail(result)
        page_id = self.pages.note(lease.url, lease.origin, result.outcome, detail, time.time())
        if result.listing:
            links = Links(result.listing.links)
            self._db.execute("INSERT OR IGNORE INTO listings (page) VALUES (?)", (page_id,))
            claims = [(*claim, page_id, time.time()) for claim in result.listing.modified]
            self._db.executemany(_CLAIM, claims)
        elif result.outcome is Outcome.REDIRECTED:
            links = Links.of([result.detail], Role.PART)
        else:
            if result.outcome in DEFERRED or not self._report.last_failure:
                said = f" ({detail})" if detail else ""
                self._report.last_failure = f"{lease.url}: {result.outcome}{said}"
            return None
        self.pages.save_links(page_id, links.blob)
        return Source(links, page_id, key_of(site_of(lease.url)), lease.origin.depth)

    def _store(self, visit: Visit, label: Label, chances: Floats | None) -> Source:
        (lease, result), report = visit, self._report
        page, response = result.page, result.response
        assert page
        speaks = self._focus.speaks(page.lang)
        copy = Copy(
            lease.url,
            time.time(),
            response.headers,
            response.body,
            result.compressed,
            result.size,
            page,
        )
        page_id = self.pages.store(copy, lease.origin, label, speaks)
        report.stored += 1
        report.kept += label.on_topic and speaks and not page.flaw
        report.needs_script += page.needs_script
        if page.dropped_links:
            report.skipped[Outcome.TOO_MANY_LINKS] += page.dropped_links
        site = self._sites[key_of(site_of(lease.url))]
        site.pages += page.lang is not None
        site.native += speaks
        self._sites.changed.add(site)
        source = Source(Links(page.links), page_id, site.key, lease.origin.depth, page=page)
        source.chances, source.is_barren = chances, self._is_barren(site, page.gist)
        source.followed = followable(source.links, self._focus, speaks or source.depth == 0)
        if not source.is_barren:
            site.barren = 0 if lease.is_doubtful else max(0, site.barren - RECOVERY)
        elif lease.is_doubtful:
            site.barren += COPY_COST if page.flaw in (Flaw.DUPLICATE, Flaw.SOFT_404) else 1
        return source

    def _is_barren(self, site: Site, gist: int) -> bool:
        """Whether the site has said the same before."""
        if len(self._gists) > REMEMBERED_GISTS:
            self._gists.clear()
        is_known = (said := site.key ^ gist) in self._gists
        self._gists.add(said)
        return is_known


def _detail(result: Result) -> str:
    return result.detail or (
        f"HTTP {result.response.status}" if result.response.status >= 400 else ""
    )
