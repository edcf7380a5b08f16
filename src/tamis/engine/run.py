"""One run of a crawl or a refresh: its parts, its commits, and the reasons to stop."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields
from pathlib import Path

from tamis.engine.coordinator import Agenda, Coordinator
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.politeness import Politeness
from tamis.engine.report import Report, Stop
from tamis.engine.requests import Requests
from tamis.engine.sites import Sites
from tamis.frontier.queue import CAPACITY
from tamis.options import FetchOptions
from tamis.search.background import BackgroundIndexer
from tamis.store.database import Database, as_json, checkpointing
from tamis.store.focus import Focus
from tamis.store.labels import CRAWL_SAMPLE, Labeller
from tamis.store.seeds import seed_urls
from tamis.workers.launch import Launcher
from tamis.workers.messages import FormReader, Setup
from tamis.workers.placement import Placement, weights_of
from tamis.workers.pool import WorkerPool

COMMIT_SECONDS, COMMIT_REQUESTS = 0.5, 32
CHORES_SECONDS = 600
LEAST_FREE_BYTES = 100 * 2**20


class Run:
    capacity = CAPACITY

    def __init__(
        self,
        db: Database,
        focus: Focus,
        labeller: Labeller | None,
        options: FetchOptions,
        command: str,
        budget: int,
    ) -> None:
        self.db, self.focus, self.labeller, self._options = db, focus, labeller, options
        self._began, self._cpu_before = time.monotonic(), time.thread_time()
        self._placement = Placement(_weights(options.placement))
        sql = "INSERT INTO runs (command, started_at) VALUES (?, ?)"
        self.report = Report(
            db.execute(sql, (command, time.time())).lastrowid or 0, command, budget
        )
        self.sites = Sites(db)
        self.requests = Requests(options, seed_urls(db, only_given=True), focus.langs)
        self.dispatcher = Dispatcher(
            db, self.sites, Politeness(options.delay, options.per_site), self.requests
        )
        self.before_commit: list[Callable[[], None]] = []
        self.now_and_then: list[Callable[[], None]] = [labeller.relabel] if labeller else []
        self.before_step: Callable[[], None] = lambda: None
        self._last_chores = 0.0
        self._indexer = BackgroundIndexer(db.folder)

    @contextmanager
    def coordinator(
        self, agenda: Agenda, launcher: Launcher, form_reader: FormReader
    ) -> Iterator[Coordinator]:
        prior = self.labeller.prior if self.labeller else None
        setup = Setup(
            self._options.user_agent,
            self._options.timeout,
            prior,
            bool(self.focus.langs),
            form_reader if self.focus.forms else None,
        )
        with closing(WorkerPool(launcher, setup, self._placement)) as pool:
            self.before_commit.append(lambda: self._measure(pool))
            coordinator = Coordinator(agenda, self.dispatcher, pool, self.report)
            if self.focus.render != "never":
                from tamis.engine.renderer import Renderer

                renderer = Renderer(coordinator, self.sites, self.focus)
                coordinator.before_recording = renderer.check
                coordinator.has_room = renderer.has_room
            yield coordinator

    def drive(self, coordinator: Coordinator) -> None:
        """Step until there is a reason to stop. The leases under way then simply stay pending."""
        report, limit = self.report, float(self._options.max_time or "inf")
        saved_at, saved_requests = 0.0, 0
        with ExitStack() as on_failure, checkpointing(self.db.folder):
            on_failure.callback(self._indexer.close)
            while not report.stopped:
                now = time.monotonic()
                if (
                    now > saved_at + COMMIT_SECONDS
                    or report.requests >= saved_requests + COMMIT_REQUESTS
                ):
                    saved_at, saved_requests = now, report.requests
                    self._learn()
                    self.commit()
                    self._indexer.tick(report.kept, report.seconds)
                    if shutil.disk_usage(self.db.folder).free < LEAST_FREE_BYTES:
                        report.stopped = Stop.DISK
                        break
                self.before_step()
                if self._options.stop.is_set():
                    report.stopped = Stop.INTERRUPTED
                elif now > self._began + limit:
                    report.stopped = Stop.TIME
                elif coordinator.is_finished:
                    report.stopped = Stop.FINISHED if coordinator.remaining > 0 else Stop.BUDGET
                else:
                    coordinator.step()
            on_failure.pop_all()

    def conclude(self) -> None:
        """Bring the labels and the index up to date. After an interruption, that can wait."""
        report = self.report
        with closing(self._indexer):
            self.commit()
            if report.stopped in (Stop.INTERRUPTED, Stop.DISK):
                return
            if self.labeller:
                self.labeller.train_if_grown(1.05 if report.stored < CRAWL_SAMPLE else 1.5)
                self.labeller.relabel()
                if report.command == "crawl":
                    kept = "SELECT count(*) FROM pages WHERE run = ? AND kept"
                    report.kept = self.db.one(kept, report.run)
                self.commit()
            self._indexer.finish()

    def commit(self) -> None:
        report = self.report
        report.seconds = time.monotonic() - self._began
        report.coordinator_seconds = time.thread_time() - self._cpu_before
        for hook in self.before_commit:
            hook()
        self.sites.save(time.monotonic())
        saved = as_json({field.name: getattr(report, field.name) for field in fields(report)})
        self.db.execute("UPDATE runs SET report = ? WHERE id = ?", (saved, report.run))
        self.db.commit()
        if self._options.progress:
            self._options.progress(report)

    def _learn(self) -> None:
        if self.labeller:
            self.labeller.train_if_grown(2)
        if self.report.seconds > self._last_chores + min(self._last_chores + 20, CHORES_SECONDS):
            self._last_chores = self.report.seconds
            for chore in self.now_and_then:
                chore()

    def _measure(self, pool: WorkerPool) -> None:
        total = sum(stats.pages for stats in pool.workers) or 1
        self.report.workers = [
            {
                "worker": stats.machine.name,
                "pages": stats.pages,
                "share": round(stats.pages / total, 3),
                "pages_per_second": round(stats.pages / max(self.report.seconds, 1e-3), 1),
            }
            for stats in pool.workers
            if stats.machine
        ]


def _weights(source: str | Path | None) -> dict[str, float]:
    if source is None:
        return weights_of()
    from tamis.inputs.comparisons import read_weights

    return read_weights(Path(source))
