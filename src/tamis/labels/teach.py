"""Labels from people: which pages to ask about, learning from the answers, and precision."""

import logging
import math
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row

import orjson

from tamis.compression import texts_of
from tamis.errors import TamisError, UsageError
from tamis.inputs.labels import read_labels
from tamis.net.urls import host_of, normalize
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.addresses import TrueLabel, addresses_of, drop_taught, save_taught, stored_at
from tamis.store.database import BusyError, Database
from tamis.store.filters import topic_named
from tamis.store.focus import Focus
from tamis.store.labels import labeller_for
from tamis.store.method import Method

EXCERPT = 600
Z_95 = 1.96

_UNTAUGHT = """
    SELECT id FROM pages WHERE outcome = 'stored' AND flaw IS NULL AND in_language
    AND score IS NOT NULL AND key NOT IN (SELECT key FROM taught)
"""
_LESSON = """
    SELECT p.url, p.lang, p.topic, p.scores, v.title, c.texts
    FROM pages p JOIN versions v ON v.id = p.version JOIN contents c ON c.version = v.id
    WHERE p.id = ?
"""

log = logging.getLogger("tamis")


@dataclass(frozen=True)
class Lesson:
    """`guess` is the page's likeliest topic, even if the model has not given it one."""

    url: str
    title: str
    excerpt: str
    lang: str | None
    topic: str | None
    guess: str
    score: float


@dataclass(frozen=True)
class Precision:
    """The share of right labels in a random sample, and its 95% Wilson interval."""

    checked: int
    right: int
    estimate: float
    low: float
    high: float


class LabelCount(int):
    """How many labels were taken. Those of the `waiting` addresses have no page to teach by yet."""

    waiting: list[str]


def lessons(folder: Path, limit: int, at_random: bool) -> list[Lesson]:
    with database.reading(folder) as db:
        if at_random:
            kept = [page for (page,) in db.execute(f"{_UNTAUGHT} AND kept")]
            chosen = random.sample(kept, min(limit, len(kept)))
        else:
            unsure = db.execute(f"{_UNTAUGHT} ORDER BY abs(score - 0.5) LIMIT ?", (limit,))
            chosen = [page for (page,) in unsure]
        return [_lesson(db, page) for page in chosen]


def _lesson(db: Database, page: int) -> Lesson:
    url, lang, topic, packed_scores, title, texts = db.execute(_LESSON, (page,)).fetchone()
    scores = orjson.loads(packed_scores)
    guess = topic or max(scores, key=scores.get)
    return Lesson(url, title, texts_of(texts)[0][:EXCERPT], lang, topic, guess, scores[guess])


def teach(
    folder: Path, labels: str | Path | Mapping[str, str | None], at_random: bool
) -> LabelCount:
    given = labels if isinstance(labels, Mapping) else read_labels(Path(labels))
    base, taken = (
        Path() if isinstance(labels, Mapping) else Path(labels).parent,
        LabelCount(len(given)),
    )
    taken.waiting = []
    with _learning(folder) as (db, focus):
        true_labels = []
        for typed, name in given.items():
            topic = topic_named(name, focus.names) if name else None
            if page := _page_at(db, typed, base):
                sampled_as = page["topic"] if at_random and page["kept"] else None
                true_labels.append(TrueLabel(page["url"], topic, sampled_as))
            else:
                true_labels += [TrueLabel(url, topic) for url in _on_the_web(typed, base)]
                taken.waiting.append(typed)
        save_taught(db, true_labels)
    if waiting := taken.waiting:
        log.warning("Labels that wait for their pages: %d, such as %s", len(waiting), waiting[0])
    return taken


def unteach(folder: Path, typed: str) -> None:
    with _learning(folder) as (db, focus):
        page = _page_at(db, typed, Path())
        urls = {*addresses_of(typed, Path()), *([page["url"]] if page else [])}
        if topic := next((t for t in focus.topics if urls & t.examples.keys()), None):
            raise UsageError(f"{typed} is an example of {topic.name!r}. Change that topic instead.")
        if not sum(drop_taught(db, url) for url in urls):
            raise UsageError(f"Nobody has labelled {typed}.")


@contextmanager
def _learning(folder: Path) -> Iterator[tuple[Database, Focus]]:
    """Learn from the labels as the block leaves them, and relabel the collection."""
    try:
        with database.writing(folder) as db:
            if not (focus := Focus.load(db)).topics:
                raise TamisError("This collection has no topics. Give some with: tamis categorize")
            Method.load(db).save(db)  # Format 1 shows its method only by labels, which now change.
            yield db, focus
            if labeller := labeller_for(db, focus):
                labeller.train(labeller.model.reads_terms)
                labeller.relabel()
    except BusyError as error:
        raise BusyError("A run is writing to the collection. Teach when it has ended.") from error
    update_index(folder)


def _page_at(db: Database, typed: str, base: Path) -> Row | None:
    return next(filter(None, (stored_at(db, url) for url in addresses_of(typed, base))), None)


def _on_the_web(typed: str, base: Path) -> list[str]:
    """The addresses at which a label waits for its page."""
    urls = list(filter(None, map(normalize, addresses_of(typed, base))))
    if not urls or not ("://" in typed or "." in host_of(urls[0])):
        raise UsageError(f"{typed!r} is neither a stored page nor a web address.")
    return urls


def precision(folder: Path) -> Precision | None:
    with database.reading(folder) as db:
        count, right = db.execute(
            "SELECT count(*), sum(agreed) FROM taught WHERE at_random"
        ).fetchone()
    return Precision(count, right, right / count, *wilson(right, count)) if count else None


def wilson(right: int, count: int) -> tuple[float, float]:
    """(p + z²/2n ± z·sqrt(p(1 - p)/n + z²/4n²)) / (1 + z²/n), by Wilson (1927)."""
    share, spread = right / count, Z_95**2 / count
    half = Z_95 * math.sqrt(share * (1 - share) / count + spread / (4 * count))
    centre = share + spread / 2
    return max(0.0, (centre - half) / (1 + spread)), min(1.0, (centre + half) / (1 + spread))
