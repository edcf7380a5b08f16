"""`tamis refresh`: one round, or one after another."""

import logging
import time
from pathlib import Path

from tamis.engine.report import Report, Stop
from tamis.engine.signals import interruptible
from tamis.options import RefreshOptions
from tamis.store import database
from tamis.store.database import BusyError
from tamis.store.focus import Focus
from tamis.workers.launch import launcher_for

OVERDUE_ROUNDS = 24

log = logging.getLogger("tamis")


def refresh(folder: Path, options: RefreshOptions) -> Report:
    """Between rounds the collection is let go, so that other commands can write to it."""
    with interruptible(options.stop):
        began = time.monotonic()
        end = began + float(options.max_time or "inf")
        report = _round(folder, options)
        while options.watch and report.stopped is not Stop.DISK:
            due = max(began + float(options.every), time.monotonic())
            if options.stop.wait(min(due, end) - time.monotonic()) or due >= end:
                break
            began, options.max_time = due, options.max_time and end - due
            try:
                report = _round(folder, options)
            except BusyError as error:
                log.warning("Skipping a round. %s", error)
    return report


def _round(folder: Path, options: RefreshOptions) -> Report:
    with database.writing(folder) as db:
        size = options.budget or db.one("SELECT coalesce(max(id), 0) FROM pages")
        with launcher_for(options, size) as launcher:
            # These are slow to import, and the workers can start meanwhile.
            from tamis.crawl.command import scorer_for
            from tamis.deepweb.forms import forms_in
            from tamis.engine.manners import remember_manners
            from tamis.engine.run import Run
            from tamis.engine.secrets import header_origins, remember_secrets
            from tamis.frontier.scheduler import Scheduler
            from tamis.ingest.curate import curate
            from tamis.refresh.agenda import RefreshAgenda
            from tamis.store.curation.plugin_pass import remember_plugin

            focus = remember_manners(db, remember_secrets(db, Focus.load(db), options), options)
            focus = remember_plugin(db, focus, options.hooks, options.change)
            origins = header_origins(db, options)
            curate(db, focus, options.hooks, anew=False)
            run = Run(db, focus, options, origins, "refresh", options.budget or 0)
            patience = OVERDUE_ROUNDS * float(options.every) if options.watch else None
            scheduler = Scheduler(run, scorer_for(run, hunt=False), resume=False)
            agenda = RefreshAgenda(run, scheduler, options.budget, patience)
            run.carry_out(agenda, launcher, forms_in, [agenda.comparer])
            agenda.conclude()
    options.after_round(run.report)
    return run.report
