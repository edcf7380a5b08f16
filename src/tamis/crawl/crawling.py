"""`tamis crawl`, from its options to its report."""

from dataclasses import replace
from pathlib import Path

from tamis.crawl.backlog import reopen_backlog
from tamis.crawl.harvest import Harvest
from tamis.crawl.ranker import Ranker
from tamis.crawl.report import Report, Stop
from tamis.crawl.run import Run
from tamis.crawl.setup import labeller_for, refocus, remember_privacy, wishes_of
from tamis.crawl.signals import interruptible
from tamis.crawl.topic_ranker import TopicRanker
from tamis.errors import TamisError, UsageError
from tamis.inputs.seeds import Seed, parse_seed, read_seeds
from tamis.net.urls import key_of
from tamis.options import CrawlOptions, listed
from tamis.outcomes import Outcome
from tamis.store import database
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.seeds import add_seeds
from tamis.workers.launch import Launcher


def crawl(folder: Path, options: CrawlOptions, launcher: Launcher) -> Report:
    seeds = [parse_seed(url) for url in listed(options.urls)]
    seeds += read_seeds(Path(options.seeds)) if options.seeds else []
    wishes = wishes_of(options)
    engine = options.search_engine and parse_seed(options.search_engine, "--search-engine: ").url
    if not (seeds or wishes.get("topics") or database.exists(folder)):
        raise UsageError("Give an address to start from: tamis crawl URL")
    with database.writing(folder, create=True) as db:
        focus = refocus(db, wishes, options.change)
        # The default scope is saved too, so that adding a topic never sends a crawl off its site.
        focus = remember_privacy(db, replace(focus, scope=focus.reach), options)
        _plant(db, focus, seeds, bool(engine))
        run = Run(db, focus, labeller_for(db, focus), options, "crawl", options.max_pages)
        with interruptible(options.stop):
            _harvest(run, launcher, engine)
        is_empty = not db.one("SELECT 1 FROM versions")
    if is_empty:
        why = run.report.last_failure or run.report.stopped
        raise TamisError(f"The collection is still empty: {why}.")
    return run.report


def _plant(db: Database, focus: Focus, seeds: list[Seed], has_engine: bool) -> None:
    """A topic's example pages are seeds too. A seed that is given again has another try."""
    examples = [url for topic in focus.topics for url, text in topic.examples.items() if not text]
    before = db.one("SELECT count(*) FROM seeds")
    add_seeds(db, [*seeds, *map(Seed, examples)])
    retry = (
        "UPDATE pages SET retry_at = 0 WHERE key = ? AND version IS NULL AND outcome NOT IN (?, ?)"
    )
    db.executemany(retry, [(key_of(url), Outcome.REDIRECTED, Outcome.LISTING) for url, _ in seeds])
    if not (count := db.one("SELECT count(*) FROM seeds")) and not (has_engine and focus.topics):
        raise UsageError("Give an address to start from, or a topic and a --search-engine.")
    if count > before and focus.reach != "web":
        reopen_backlog(db)


def _harvest(run: Run, launcher: Launcher, engine: str | None) -> None:
    ranker = ranker_for(run)
    harvest = Harvest(run, ranker)
    run.gate.on_sitemaps = harvest.add_sitemaps

    def count_pending() -> None:
        run.report.pending, run.report.more_pending = (
            len(harvest.frontier),
            harvest.has_more_on_disk,
        )

    def save_ranker() -> None:
        run.db.save_setting(_name_of(ranker, run), ranker.save())

    run.before_commit.append(count_pending)
    run.now_and_then.append(save_ranker)
    with run.coordinator(harvest, launcher) as coordinator:
        if engine:
            from tamis.crawl.scouting import Scout

            run.before_step = Scout(engine, run, harvest, ranker, coordinator).step
        run.drive(coordinator)
    if harvest.is_done():
        run.report.stopped = Stop.FINISHED
    harvest.finish()
    save_ranker()
    run.conclude()


def ranker_for(run: Run, hunt: bool = True) -> Ranker:
    """The ranker that the focus calls for, as the last run left it."""
    ranker = Ranker()
    if run.labeller:
        ranker = TopicRanker(run.labeller.prior, run.capacity, run.report.budget)
    if hunt and run.focus.forms:
        from tamis.crawl.form_hunter import FormHunter

        ranker = FormHunter(run, ranker)
    if saved := run.db.setting(_name_of(ranker, run)):
        ranker.load(saved)
    return ranker


def _name_of(ranker: Ranker, run: Run) -> str:
    return f"{type(ranker).__name__} {run.labeller.basis if run.labeller else ''}"
