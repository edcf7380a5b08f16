"""`tamis crawl`, from its options to its report."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import cast

from tamis.crawl import search_apis
from tamis.crawl.advice import advice_for
from tamis.crawl.search_engine import SearchEngine
from tamis.crawl.settings import wishes_of
from tamis.deepweb.form_scorer import FormScorer
from tamis.deepweb.forms import forms_in
from tamis.engine.manners import remember_manners
from tamis.engine.report import Report
from tamis.engine.run import Run
from tamis.engine.scope import Scope
from tamis.engine.secrets import header_origins, remember_secrets, seed_logins
from tamis.engine.signals import interruptible
from tamis.errors import TamisError, UsageError
from tamis.frontier.plugin_scorer import PluginScorer
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.topical.scorer import TopicScorer
from tamis.ingest.curate import curate
from tamis.inputs.seeds import Seed, parse_seed, read_seeds
from tamis.net.urls import host_of, site_of
from tamis.options import CrawlOptions, listed
from tamis.store import database
from tamis.store.curation.plugin_pass import remember_plugin
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.frontier import retry_seeds
from tamis.store.refocus import refocus, reopen_backlog
from tamis.store.seeds import add_seeds, seed_urls
from tamis.workers.launch import Launcher

log = logging.getLogger("tamis")


def crawl(folder: Path, options: CrawlOptions, launcher: Launcher) -> Report:
    seeds = [parse_seed(url) for url in listed(options.urls)]
    if options.seeds:
        seeds += (read := read_seeds(Path(options.seeds)))
        log.info("Start addresses in %s: %s, from %s", options.seeds, f"{len(read):,}", read[0].url)
    wishes = wishes_of(options, folder)
    engine = options.search_engine and parse_seed(options.search_engine, "--search-engine: ").url
    if not (seeds or wishes.get("topics") or database.exists(folder)):
        raise UsageError("Give an address to start from: tamis crawl URL")
    with database.writing(folder, create=True) as db:
        earlier = _territory(db, Focus.load(db))
        focus = refocus(db, wishes, options.change)
        # The default scope is saved too, so that adding a topic never sends a crawl off its site.
        focus = remember_secrets(db, replace(focus, scope=focus.reach), options)
        focus = remember_plugin(db, focus, options.hooks, options.change)
        origins = header_origins(db, options, [seed.url for seed in seeds])
        engines = [engine] if engine else []
        if not _plant(db, focus, seeds, options.trust_seeds) and not (engine and focus.topics):
            engines = _wikipedias(db, focus, bool(wishes.get("topics")))
        has_new_sites = bool(engines) or not _territory(db, focus) <= earlier
        focus = remember_manners(db, focus, options, has_new_sites)
        seed_logins(db, options)  # A wrong file is named before any work.
        curate(db, focus, options.hooks, options.change)
        run = Run(db, focus, options, origins, "crawl", options.max_pages)
        scorer = scorer_for(run)
        scheduler = Scheduler(run, scorer)
        searches = [SearchEngine(url, run, scheduler, scorer) for url in engines]
        with interruptible(options.stop):
            run.carry_out(scheduler, launcher, forms_in, searches)
        run.report.advice = advice_for(db, focus, run.report)
        is_empty = not db.one("SELECT 1 FROM versions")
    if is_empty:
        report = run.report
        cure = "".join(f" {site}: {why}" for site, why in list(report.blocked.items())[:1])
        why = f"{report.last_failure or report.stopped}.{cure} {' '.join(report.advice)}".strip()
        raise TamisError(f"The collection is still empty: {why}")
    return run.report


def _territory(db: Database, focus: Focus) -> set[str]:
    """The seeds' sites, and "*" if the crawl may leave them."""
    return {*map(site_of, seed_urls(db)), *["*"] * (focus.reach == "web")}


def _plant(db: Database, focus: Focus, seeds: list[Seed], given: bool) -> int:
    """Gives how many seeds the collection has. A topic's example pages are seeds too, and a seed
    that is given again has another try."""
    examples = [url for topic in focus.topics for url, text in topic.examples.items() if not text]
    before = db.one("SELECT count(*) FROM seeds")
    scope = Scope(focus)
    if removed := [seed for seed in seeds if scope.ban(seed.url)]:
        log.warning("%s has been removed. --forget removed allows it again.", removed[0].url)
    add_seeds(db, [seed for seed in seeds if not scope.ban(seed.url)], given)
    add_seeds(db, [Seed(url) for url in examples if not scope.ban(url)])
    if before:
        retry_seeds(db, [seed.url for seed in seeds])
    count: int = db.one("SELECT count(*) FROM seeds")
    if count > before and focus.reach != "web":
        reopen_backlog(db)
    return count


def _wikipedias(db: Database, focus: Focus, names_topics: bool) -> list[str]:
    """The topics of a collection of imported files are sent out only if this command names them."""
    if not focus.topics or (db.one("SELECT 1 FROM versions") and not names_topics):
        raise UsageError("Give an address to start from, or a --topic to search for.")
    if not focus.contact:
        raise UsageError(
            "Give an address to start from, or a --contact: with no address, Tamis asks Wikipedia"
            " about your topics, and Wikipedia wants to know how to reach you."
        )
    urls = [search_apis.WIKIPEDIA.format(lang=lang) for lang in focus.langs or ["en"]]
    log.info(
        "Asking %s for articles on %s.", " and ".join(map(host_of, urls)), ", ".join(focus.names)
    )
    return urls


def scorer_for(run: Run, hunt: bool = True) -> LinkScorer:
    """The scorer that the focus calls for, as the last run left it."""
    scorer = LinkScorer()
    if run.labeller:
        scorer = TopicScorer(run.labeller.prior, run.capacity, run.report.budget)
    if hunt and run.focus.forms:
        scorer = FormScorer(run, scorer)
    if saved := run.db.setting(scorer.setting(run.labeller)):
        scorer.load(saved)
    if run.plugin and run.plugin.scores_links:
        return cast(LinkScorer, PluginScorer(scorer, run.plugin, run.db, run.capacity))
    return scorer
