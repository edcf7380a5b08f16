"""One run of a crawl or a refresh: its parts, its commits, and the reasons to stop."""

import operator
import time
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tamis.engine.coordinator import Agenda, Coordinator
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.manners import manners_in
from tamis.engine.middleware.base import Middleware
from tamis.engine.middleware.outages import Outages
from tamis.engine.middleware.walls import Walls
from tamis.engine.politeness import Politeness
from tamis.engine.report import Stop
from tamis.engine.requests import Requests
from tamis.engine.robots import RobotsCache
from tamis.engine.run_writer import RunWriter
from tamis.engine.scope import Scope
from tamis.engine.secrets import seed_logins
from tamis.engine.sites import Sites
from tamis.inputs.comparisons import read_weights
from tamis.options import FetchOptions, Manners
from tamis.store.database import Database, checkpointing
from tamis.store.focus import Focus
from tamis.store.labels import labeller_for
from tamis.store.seeds import seed_urls
from tamis.workers.launch import Launcher
from tamis.workers.messages import FormReader, Setup
from tamis.workers.placement import Placement, weights_of
from tamis.workers.pool import WorkerPool

COMMIT_REQUESTS = 64
FULL_CHECKPOINT_SECONDS = 600


class Run:
    """`header_origins` get the user's headers. `capacity` is the frontier's, in links."""

    capacity = 100_000

    def __init__(
        self,
        db: Database,
        focus: Focus,
        options: FetchOptions,
        header_origins: Collection[str],
        command: str,
        budget: int,
    ) -> None:
        self.db, self.focus, self._options = db, focus, options
        weights = read_weights(Path(options.placement)) if options.placement else weights_of()
        self._placement = Placement(weights)
        self.labeller = labeller_for(db, focus, proxy=options.proxy)
        self.writer = RunWriter(db, focus, self.labeller, command, budget, options.hooks)
        self.plugin = options.hooks
        self.report = self.writer.report
        self.report.manners = manners_in(focus)
        self._manners = Manners(**self.report.manners)
        self.sites = Sites(db)
        given, logins = seed_urls(db, only_given=True), seed_logins(db, options)
        self.requests = Requests(options, focus, given, header_origins, logins)
        politeness = Politeness(self._manners.delay, self._manners.per_site)
        self.dispatcher = Dispatcher(self.sites, politeness, RobotsCache(db), self.requests)
        self._outages = Outages(db, self.sites, self.dispatcher, self.report)
        self._committed_requests, self._full_at = 0, 20.0

    def carry_out(
        self,
        agenda: Agenda,
        launcher: Launcher,
        form_reader: FormReader,
        extra: Sequence[Middleware] = (),
    ) -> None:
        """Work through the agenda until there is a reason to stop."""
        walls = Walls(self.db, self.dispatcher, self.report)
        middlewares = [self._outages, *self._renderers(), walls, *extra]
        setup = Setup(
            self.requests.user_agent,
            self._manners.timeout,
            self.labeller.prior if self.labeller else None,
            bool(self.focus.langs),
            form_reader if self.focus.forms else None,
            mapper=operator.call,  # A middleware may have a function run by a worker.
            selectors=self.focus.selectors,
        )
        with closing(self.writer):
            with (
                closing(WorkerPool(launcher, setup, self._placement)) as pool,
                checkpointing(self.db.folder),
            ):
                coordinator = Coordinator(agenda, self.dispatcher, middlewares, pool, self.report)
                while not (stop := self.report.stopped or self._step(coordinator, agenda, pool)):
                    pass
                coordinator.close()
            agenda.checkpoint(in_full=True)
            self.report.stopped = self._true_reason(stop, agenda)
            self._commit(pool)
            self.writer.conclude()
        if self._options.progress:
            self._options.progress(self.report)

    def _renderers(self) -> list[Middleware]:
        """Scripts lie anywhere, so of the focus only `--domain` and `--exclude` bind them."""
        if self.focus.render == "never":
            return []
        from tamis.engine.middleware.renderer import Renderer

        scope = Scope(replace(self.focus, scope="web", include=[], max_depth=None))
        return [Renderer(self.focus.render, scope)]

    def _step(self, coordinator: Coordinator, agenda: Agenda, pool: WorkerPool) -> Stop | None:
        writer, unsaved = self.writer, self.report.requests - self._committed_requests
        if writer.is_commit_due or unsaved >= COMMIT_REQUESTS or not self.report.seconds:
            self._checkpoint(agenda)
            self._commit(pool)
            return None
        if self._options.stop.is_set():
            return Stop.INTERRUPTED
        if writer.seconds > float(self._options.max_time or "inf"):
            return Stop.TIME
        if self._outages.is_cut_off:
            return Stop.OUTAGE
        if coordinator.step():
            return None
        return Stop.FINISHED if coordinator.remaining > 0 else Stop.BUDGET

    def _true_reason(self, stop: Stop, agenda: Agenda) -> Stop:
        """An agenda that has run dry may have had to leave addresses for a later run."""
        is_dry = stop is Stop.FINISHED or (stop is Stop.BUDGET and agenda.is_done())
        if is_dry and not self.report.pending:
            return Stop.FINISHED
        if is_dry and self._outages.has_given_up:
            return Stop.OUTAGE
        return Stop.BLOCKED if stop is Stop.FINISHED else stop

    def _checkpoint(self, agenda: Agenda) -> None:
        """Full checkpoints grow further apart, since they take longer as the collection grows."""
        seconds = self.writer.seconds
        if in_full := seconds > self._full_at:
            self._full_at = seconds + min(seconds + 20, FULL_CHECKPOINT_SECONDS)
        if self.labeller:
            self.labeller.train_if_grown(2)
        if self.labeller and in_full:
            self.labeller.judge_in_context()
        agenda.checkpoint(in_full)

    def _commit(self, pool: WorkerPool) -> None:
        self._committed_requests = self.report.requests
        total = sum(stats.pages for stats in pool.workers) or 1
        self.report.workers = [
            {
                "worker": stats.machine.name,
                "pages": stats.pages,
                "share": round(stats.pages / total, 3),
                "pages_per_second": round(stats.pages / max(self.writer.seconds, 1e-3), 1),
            }
            for stats in pool.workers
            if stats.machine
        ]
        self.sites.save(time.monotonic())
        self.writer.commit()
        if self._options.progress:
            self._options.progress(self.report)
