"""`tamis import`: pages from files into a collection, stored as a crawl would store them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tamis.engine.report import Report, Stop
from tamis.engine.run_writer import RunWriter
from tamis.errors import TamisError, UsageError
from tamis.ingest.analyst import Analyst
from tamis.ingest.curate import curate
from tamis.inputs.batch_job import Tally, results, rough_count
from tamis.inputs.documents import read_items, require
from tamis.inputs.items import Item
from tamis.net.urls import key_of
from tamis.options import ImportOptions, listed
from tamis.outcomes import Outcome
from tamis.plugins import Plugin
from tamis.store import database
from tamis.store.bodies import log_revisions
from tamis.store.curation.plugin_pass import remember_plugin
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import labeller_for
from tamis.store.pages import Copy, Origin
from tamis.store.refocus import refocus
from tamis.text.patterns import compile_patterns, matches
from tamis.topics.foreign_pages import UNJUDGED
from tamis.workers.launch import Launcher, launcher_for

# A WARC file rounds its dates, so a capture must be this much later to be a newer one.
SAME_MOMENT_SECONDS = 0.001

log = logging.getLogger("tamis")


@dataclass(frozen=True)
class Imported:
    """`stored` counts new pages and new versions, and `kept` those of the pages that are kept.

    `known` counts the captures that were no newer than the collection's, and `skipped` the items
    that gave no page, by reason.
    """

    run: int
    stored: int
    kept: int
    known: int
    skipped: dict[str, int]


def import_paths(folder: Path, options: ImportOptions) -> Imported:
    if not (paths := listed(options.paths)):
        raise UsageError("Name the files or folders to import: tamis import PATH")
    require(paths)
    tally, plugin = Tally(options.progress), options.hooks
    given = {"select": options.select, "drop": options.drop}
    with (
        launcher_for(options, rough_count(paths)) as launcher,
        database.writing(folder, create=True) as db,
    ):
        focus = refocus(db, {name: list(css) for name, css in given.items() if css}, options.change)
        curate(db, remember_plugin(db, focus, plugin, options.change), plugin, options.change)
        # Closing any file of the collection would release this process's locks on it.
        items = read_items(paths, leave_out=folder)
        items = _rooted(items, options.root) if options.root else items
        report = _Import(db, tally, plugin).take(items, launcher)
    tally.conclude(paths)
    known = report.outcomes[Outcome.UNCHANGED] - tally.skipped[Outcome.UNCHANGED]
    if report.unjudged:
        log.warning(UNJUDGED, f"{report.unjudged:,}")
    return Imported(report.run, report.stored, report.kept, known, dict(tally.skipped))


def _rooted(items: Iterable[Item], root: Path) -> Iterator[Item]:
    top = root.resolve().as_uri()
    for item in items:
        item.name = item.name.removeprefix(str(root))
        item.url = item.url.replace(f"{top}/", "file:///", 1)
        yield item


class _Import:
    def __init__(self, db: Database, tally: Tally, plugin: Plugin | None) -> None:
        self._db, self._tally, self._focus = db, tally, Focus.load(db)
        self._labeller = labeller_for(db, self._focus)
        self._writer = RunWriter(db, self._focus, self._labeller, "import", 0, plugin)
        self._known = 0

    def take(self, items: Iterable[Item], launcher: Launcher) -> Report:
        writer, report = self._writer, self._writer.report
        analyst = Analyst.of(self._focus, self._labeller)
        with closing(writer):
            for copies in results(launcher, analyst, self._newer(items), self._tally):
                self._store(copies)
                if writer.is_commit_due:
                    self._count()
                    writer.commit()
                if report.stopped:
                    raise TamisError(
                        f"Stopped because {report.stopped}, with {report.stored:,} pages stored."
                        " Make room and import again to go on."
                    )
            self._count()
            report.stopped = Stop.FINISHED
            writer.conclude()
        return report

    def _newer(self, items: Iterable[Item]) -> Iterator[Item]:
        """What an earlier run stored is not parsed again."""
        removed = compile_patterns(self._focus.removed)
        for item in items:
            if matches(removed, item.url):
                yield item.failed(Outcome.REMOVED, "")
            elif item.failure or self._is_newer(item.url, item.captured_at):
                yield item
            else:
                self._known += 1
                self._tally.add(1)

    def _is_newer(self, url: str, captured_at: float) -> bool:
        seen = self._db.one("SELECT checked_at FROM pages WHERE key = ? AND version", key_of(url))
        return seen is None or captured_at > seen + SAME_MOMENT_SECONDS

    def _store(self, copies: list[Copy]) -> None:
        labels = self._writer.label([copy.url for copy in copies], [copy.page for copy in copies])
        for copy, (label, _) in zip(copies, labels, strict=True):
            if self._is_newer(copy.url, copy.fetched_at):
                # Its date is that of its capture, and `export --since` needs that of its coming.
                log_revisions(self._db, [self._writer.store(copy, Origin(), label)])
                self._writer.report.bytes += copy.size
            else:  # The input holds the address twice.
                self._known += 1

    def _count(self) -> None:
        report = self._writer.report
        taken = Counter[str]({Outcome.STORED: report.stored, Outcome.UNCHANGED: self._known})
        report.outcomes, report.last_failure = taken + self._tally.skipped, self._tally.last_failure
        report.requests = report.outcomes.total()
