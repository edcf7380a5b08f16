"""`tamis categorize` with no path: labelling the collection's own pages anew."""

import logging
from collections.abc import Iterator
from dataclasses import astuple
from itertools import starmap
from pathlib import Path

import orjson

from tamis.compression import texts_of
from tamis.inputs.batch_job import Tally, mapped
from tamis.labels.judges import Categorized, KeywordJudge, deciding_words
from tamis.labels.spool import Spool
from tamis.net.urls import key_of
from tamis.options import CategorizeOptions
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import labeller_for, make_label, save_labels, taught_topics
from tamis.store.method import KEYWORDS, Method
from tamis.store.refocus import refocus
from tamis.text.terms import Bag, sample
from tamis.topics.foreign_pages import UNJUDGED
from tamis.topics.model import NONE, Reasons
from tamis.topics.topic import Topic
from tamis.workers.launch import launcher_for

_PAGES = """
    SELECT p.id, p.url, v.title, c.texts, p.lang, p.topic, p.scores, f.bag
    FROM pages p CROSS JOIN versions v ON v.id = p.version
    LEFT JOIN contents c ON c.version = v.id LEFT JOIN features f ON f.page = p.id WHERE p.id > ?
"""

log = logging.getLogger("tamis")


def relabel(
    folder: Path, topics: tuple[Topic, ...], options: CategorizeOptions
) -> Iterator[Categorized]:
    """The new topics and all the new labels commit together, before any result is given."""
    changes: dict[str, object] = {"topics": topics}
    if options.model:
        changes["model"] = options.model
    with database.writing(folder) as db:
        focus = refocus(db, changes, options.change or not Focus.load(db).topics)
        Method(options.method, options.frequent, options.exhaustive).save(db)
        method = _by_keywords if options.method == KEYWORDS else _by_learning
        labelled = method(db, focus, options)
    update_index(folder)
    return labelled


def _by_learning(db: Database, focus: Focus, options: CategorizeOptions) -> Iterator[Categorized]:
    labeller = labeller_for(db, focus)
    assert labeller
    labeller.read_foreign(at_any_cost=True)
    labeller.train(thorough=True)
    labeller.relabel()
    if count := labeller.unjudged():
        log.warning(UNJUDGED, f"{count:,}")
    return _explained(db.folder, focus.names, Reasons(labeller.model, labeller.prior), options)


def _explained(
    folder: Path, names: list[str], reasons: Reasons, options: CategorizeOptions
) -> Iterator[Categorized]:
    tally = Tally(options.progress)
    with database.reading(folder) as db:
        for rows in db.chunks(_PAGES, size=50):
            for _, url, title, texts, lang, topic, scores, bag in rows:
                terms = []
                if bag and topic in names:
                    text = sample(title, texts_of(texts)[0])
                    terms = deciding_words(reasons, Bag.unpack(bag), names.index(topic), text, lang)
                yield Categorized(url, topic, orjson.loads(scores), terms)
            tally.add(len(rows))


def _by_keywords(db: Database, focus: Focus, options: CategorizeOptions) -> Iterator[Categorized]:
    judge, names = KeywordJudge(focus.topics, options.frequent), focus.names
    taught, spool, tally = taught_topics(db, names), Spool(), Tally(options.progress)
    pages = (tuple(row[1:5]) for row in db.rows(_PAGES, size=50))
    count = db.one("SELECT count(*) FROM features")
    with launcher_for(options, count, killable=False) as launcher:
        for batch in mapped(launcher, judge.of_stored, pages, lambda page: len(page[2] or b"")):
            spool.add([astuple(_saved(db, each, names, taught)) for each in batch])
            tally.add(len(batch))
    return starmap(Categorized, spool)


def _saved(
    db: Database, page: Categorized, names: list[str], taught: dict[int, int]
) -> Categorized:
    """Store a page's scores and its topic, unless a person has given it another."""
    found = names.index(page.topic) if page.topic else NONE
    topic = taught.get(key := key_of(page.url), found)
    label = make_label(names, topic, list(page.scores.values()), KEYWORDS)
    save_labels(db, [label], [key])
    return page if topic == found else Categorized(page.url, label.topic, page.scores, [])
