"""What every run that adds pages does with them: it labels, stores, commits and indexes them."""

import shutil
import time
from collections.abc import Sequence

from tamis.arrays import Floats
from tamis.compression import decompress, texts_of
from tamis.content.page import Page
from tamis.content.stored_body import StoredBody
from tamis.engine.report import Report, Stop
from tamis.engine.site_furniture import apply_furniture
from tamis.net.urls import key_of
from tamis.outcomes import Flaw
from tamis.plugins import Plugin, PluginPage
from tamis.search.background import BackgroundIndexer
from tamis.store.curation.rulings import save_ruling
from tamis.store.curation.vetoes import Vetoes
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.history import begin_run, save_report
from tamis.store.labels import CRAWL_SAMPLE, Labeller
from tamis.store.pages import Copy, Label, Origin, PageWriter
from tamis.store.reader import Body

COMMIT_SECONDS = 0.5
LEAST_FREE_BYTES = 100 * 2**20


class RunWriter:
    """It holds the run's report. Close it, to end the indexer."""

    def __init__(
        self,
        db: Database,
        focus: Focus,
        labeller: Labeller | None,
        command: str,
        budget: int,
        plugin: Plugin | None = None,
    ) -> None:
        self._db, self._focus, self._labeller = db, focus, labeller
        self.vetoes, self._plugin = Vetoes(db, focus), plugin
        self.started_at = time.time()
        self._began = self._committed_at = time.monotonic()
        self._cpu_before = time.thread_time()
        self._last_old_version = db.one("SELECT coalesce(max(id), 0) FROM versions")
        self._indexer = BackgroundIndexer(db.folder)
        self.report = Report(begin_run(db, command, self.started_at), command, budget)
        fresh_since = self.started_at if command == "refresh" else None
        self.pages = PageWriter(db, self.report.run, fresh_since)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def is_commit_due(self) -> bool:
        return time.monotonic() > self._committed_at + COMMIT_SECONDS

    def label(
        self, urls: Sequence[str], pages: Sequence[Page]
    ) -> list[tuple[Label, Floats | None]]:
        """Each page's label, and with topics its chance of each."""
        if not self._labeller or not pages:
            return [(Label(), None)] * len(pages)
        labelled = self._labeller.label(list(map(key_of, urls)), pages, self.report.budget)
        return list(zip(*labelled, strict=True))

    def store(self, copy: Copy, origin: Origin, label: Label) -> int:
        speaks = self._focus.speaks(copy.page.lang)
        veto, ruling = self.vetoes.of(copy.url, copy.page.flaw), None
        if (plugin := self._plugin) and plugin.judges_pages and not (veto or copy.page.flaw):
            ruling = plugin.rule(self._for_plugin(copy))
            veto = Flaw.REJECTED if ruling.keep is False else None
        page_id = self.pages.store(copy, origin, label, speaks, veto)
        if plugin and ruling:
            save_ruling(self._db, page_id, plugin.digest, ruling)
        self.report.stored += 1
        self.report.kept += label.on_topic and speaks and not (veto or copy.page.flaw)
        return page_id

    def commit(self) -> None:
        """This stops the run if the disk is nearly full."""
        report, self._committed_at = self.report, time.monotonic()
        report.seconds = self.seconds
        report.plugin_failures = self._plugin.failures if self._plugin else 0
        report.coordinator_seconds = time.thread_time() - self._cpu_before
        if not report.stopped and shutil.disk_usage(self._db.folder).free < LEAST_FREE_BYTES:
            report.stopped = Stop.DISK
        save_report(self._db, report.run, report)
        self._db.commit()
        if not report.stopped:
            self._indexer.tick(report.kept, report.seconds)

    def conclude(self) -> None:
        """Bring texts, labels and the index up to date. After an interruption, they wait."""
        report = self.report
        self.commit()
        if report.stopped in (Stop.INTERRUPTED, Stop.DISK):
            return
        apply_furniture(self._db, self._labeller)
        if self._labeller:
            self._labeller.train_if_grown(1.05 if report.stored < CRAWL_SAMPLE else 1.5)
            self._labeller.relabel()
            report.unjudged = self._labeller.unjudged()
        if report.command != "refresh":
            kept = "SELECT count(*) FROM versions v JOIN pages p ON p.id = v.page WHERE v.id > ?"
            report.kept = self._db.one(
                f"{kept} AND p.version = v.id AND kept", self._last_old_version
            )
        self.commit()
        self._indexer.finish()

    def close(self) -> None:
        self._indexer.close()

    def _for_plugin(self, copy: Copy) -> PluginPage:
        data = Body(copy.headers, decompress(copy.body) if copy.compressed else copy.body).decoded()
        text, selectors = texts_of(copy.page.texts)[0], self._focus.selectors
        body = StoredBody(copy.url, text, copy.headers, data, selectors=selectors)
        return PluginPage(copy.page.title, copy.page.lang, body)
