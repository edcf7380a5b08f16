"""`tamis crawl`, from its options to its report."""

from dataclasses import replace
from pathlib import Path

from tamis.crawl.settings import wishes_of
from tamis.deepweb.forms import forms_in
from tamis.engine.report import Report, Stop
from tamis.engine.run import Run
from tamis.engine.secrets import remember_privacy
from tamis.engine.signals import interruptible
from tamis.errors import TamisError, UsageError
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.topic_scorer import TopicScorer
from tamis.inputs.seeds import Seed, parse_seed, read_seeds
from tamis.net.urls import key_of
from tamis.options import CrawlOptions, listed
from tamis.outcomes import Outcome
from tamis.store import database
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import labeller_for
from tamis.store.refocus import refocus, reopen_backlog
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
            _scheduler(run, launcher, engine)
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


def _scheduler(run: Run, launcher: Launcher, engine: str | None) -> None:
    scorer = scorer_for(run)
    scheduler = Scheduler(run, scorer)
    run.dispatcher.on_sitemaps = scheduler.add_sitemaps

    def count_pending() -> None:
        run.report.pending, run.report.more_pending = (
            len(scheduler.frontier),
            scheduler.has_more_on_disk,
        )

    def save_scorer() -> None:
        run.db.save_setting(_name_of(scorer, run), scorer.save())

    run.before_commit.append(count_pending)
    run.now_and_then.append(save_scorer)
    with run.coordinator(scheduler, launcher, forms_in) as coordinator:
        if engine:
            from tamis.crawl.search_engine import SearchEngine

            run.before_step = SearchEngine(engine, run, scheduler, scorer, coordinator).step
        run.drive(coordinator)
    if scheduler.is_done():
        run.report.stopped = Stop.FINISHED
    scheduler.finish()
    save_scorer()
    run.conclude()


def scorer_for(run: Run, hunt: bool = True) -> LinkScorer:
    """The ranker that the focus calls for, as the last run left it."""
    scorer = LinkScorer()
    if run.labeller:
        scorer = TopicScorer(run.labeller.prior, run.capacity, run.report.budget)
    if hunt and run.focus.forms:
        from tamis.deepweb.form_scorer import FormScorer

        scorer = FormScorer(run, scorer)
    if saved := run.db.setting(_name_of(scorer, run)):
        scorer.load(saved)
    return scorer


def _name_of(scorer: LinkScorer, run: Run) -> str:
    return f"{scorer.saved_as} {run.labeller.basis if run.labeller else ''}"
