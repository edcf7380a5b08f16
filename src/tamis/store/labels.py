"""Giving the collection's pages their topics, and keeping those labels current."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats
from tamis.compression import texts_of
from tamis.content.page import Page
from tamis.net.urls import key_of
from tamis.store.bodies import expire_labels
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.method import KEYWORDS, LEARNED, Method
from tamis.store.pages import Label
from tamis.text.terms import Bag, packed_bag
from tamis.topics.context import WINDOW, Context
from tamis.topics.embeddings import DEFAULT_MODEL, NO_MODEL, Embeddings, load_embeddings
from tamis.topics.keywords import Keywords, best_topic
from tamis.topics.learner import FEWEST_PAGES, learn
from tamis.topics.model import NONE, TopicModel
from tamis.topics.prior import Evidence, Prior

CRAWL_SAMPLE = 1500
FULL_SAMPLE = 6000
UNREAD_SHARE = 0.25

_FEATURES = """
    SELECT p.id, p.key, url, site, parent, flaw, topic, scores, model, evidence, bag
    FROM pages p JOIN features f ON f.page = p.id
"""
_WINDOW = f"{_FEATURES} WHERE p.id > ?1 - {WINDOW} AND p.id <= ?1 ORDER BY p.id"
_STALE = f"""
    SELECT min(id) FROM pages p WHERE model IS NOT ?
    AND EXISTS (SELECT 1 FROM features WHERE page = p.id) GROUP BY id / {WINDOW}
"""
_TEXTS = """
    SELECT p.id, p.key, v.title, c.texts, p.lang FROM pages p
    CROSS JOIN versions v ON v.id = p.version LEFT JOIN contents c ON c.version = v.id
"""


def taught_topics(db: Database, names: Sequence[str]) -> dict[int, int]:
    """For each page that a person has labelled, by its key, the topic's index or `NONE`."""
    index = {None: NONE} | {name: number for number, name in enumerate(names)}
    rows = db.execute("SELECT key, topic FROM taught")
    return {key: index[topic] for key, topic in rows if topic in index}


def make_label(names: Sequence[str], topic: int, scores: list[float], model: str) -> Label:
    named = as_json(dict(zip(names, scores, strict=True)))
    if topic == NONE:
        return Label(None, max(scores), named, model, False)
    return Label(names[topic], scores[topic], named, model, True)


def save_labels(db: Database, labels: Iterable[Label], keys: Iterable[int]) -> None:
    db.executemany(
        "UPDATE pages SET (topic, score, scores, model, on_topic) = (?, ?, ?, ?, ?) WHERE key = ?",
        [(*label, key) for label, key in zip(labels, keys, strict=True)],
    )


def basis_of(focus: Focus, word_model: str) -> int:
    """Identifies the topics and the word model. What was learned holds only for its own basis."""
    return key_of(as_json([[asdict(topic) for topic in focus.topics], word_model]))


class Labeller:
    """Labels by the trained topic model. Each label names the version of it that gave the label."""

    def __init__(self, db: Database, focus: Focus, embeddings: Embeddings) -> None:
        self._db, self._focus, self._method = db, focus, Method.load(db)
        self.prior = Prior(focus.topics, embeddings)
        self.taught = taught_topics(db, self.prior.names)
        self.basis = basis_of(focus, self.prior.word_model)
        self._state = db.setting("model state") or {"version": 0, "basis": None, "pages": 0}
        self.model = TopicModel.untrained(len(focus.topics))
        if self._state["basis"] == self.basis:
            self.model = TopicModel.from_bytes(db.setting("model"))

    @property
    def version(self) -> str:
        return f"{LEARNED} {self._state['version']}"

    @property
    def lacks_its_model(self) -> bool:
        """Whether the stored labels come from a word model that cannot be had now."""
        focus, state = self._focus, self._state
        wanted = focus.model or DEFAULT_MODEL
        if self.prior.word_model == wanted or state["basis"] in (
            self.basis,
            basis_of(focus, NO_MODEL),
        ):
            return False
        return bool(state["basis"] == basis_of(focus, state.get("word model", wanted)))

    def prepare(self) -> None:
        """Weigh every page anew if the topics or the word model changed, or the model is back."""
        if self._state["basis"] == self.basis and not self._state.get("interim"):
            return
        for rows in self._db.chunks("SELECT page, bag FROM features WHERE page > ?"):
            updates = zip(self._weigh(rows), (row["page"] for row in rows), strict=True)
            self._db.executemany("UPDATE features SET evidence = ? WHERE page = ?", updates)
        self.train(self.model.reads_terms)
        self.relabel()

    def label(self, keys: Sequence[int], pages: Sequence[Page]) -> tuple[list[Label], Floats]:
        """Each page's label and chances by its own words, until `relabel` adds its context."""
        odds = self._odds([page.evidence for page in pages], [page.bag for page in pages])
        return self._labels(keys, odds, f"{self.version}, out of context")

    def context_of(self, page: int) -> Context:
        """The pages that are judged together with this one, since they were fetched near it."""
        last = min(page - page % WINDOW + WINDOW - 1, self._last_page())
        rows = self._db.execute(_WINDOW, (last,)).fetchall()
        odds = self._odds([row["evidence"] for row in rows], [row["bag"] for row in rows])
        return Context(rows, odds, self.prior, self.taught)

    def _odds(self, evidence: Sequence[bytes], bags: Sequence[bytes]) -> Floats:
        unpacked = [Bag.unpack(bag) for bag in bags] if self.model.reads_terms else []
        return self.model.odds(Evidence.unpack(evidence), unpacked)

    def _labels(self, keys: Sequence[int], odds: Floats, model: str) -> tuple[list[Label], Floats]:
        """A person's label always stands."""
        chances = self.model.chances_of(odds)
        topics = self.model.choose(chances).tolist()
        for row, key in enumerate(keys if self.taught else ()):
            if key in self.taught:
                topics[row] = self.taught[key]
                chances[row] = np.arange(chances.shape[1]) == topics[row]
        scored = zip(topics, chances.astype(float).round(3).tolist(), strict=True)
        return [make_label(self.prior.names, *each, model) for each in scored], chances

    def train_if_grown(self, growth: float) -> None:
        """Train again if the collection is `growth` times what the model has seen."""
        if self._last_page() >= max(FEWEST_PAGES, growth * self._state["pages"]):
            self.train()

    def train(self, thorough: bool = False) -> None:
        """Learn from an even sample of the pages and from all that people have labelled.

        A crawl leaves out the costly latent terms unless the word model cannot read the pages.
        """
        rows = self._sample(FULL_SAMPLE if thorough else CRAWL_SAMPLE)
        self._fit(rows, [row["evidence"] for row in rows], self.taught, thorough)
        self._state = {
            "version": self._state["version"] + 1,
            "basis": self.basis,
            "word model": self.prior.word_model,
            "pages": self._last_page(),
        }
        self._db.save_setting("model", self.model.to_bytes())
        self._db.save_setting("model state", self._state)

    def relabel(self) -> None:
        """Judge in context each window of pages that has a label from another version."""
        for (page,) in self._db.execute(_STALE, (self.version,)).fetchall():
            keys, odds = self.context_of(page).verdicts(page)
            save_labels(self._db, self._labels(keys, odds, self.version)[0], keys)

    def expire(self, pages: Sequence[int]) -> None:
        """These pages' texts have been revised, so `relabel` must judge them again."""
        expire_labels(self._db, pages)

    def _fit(
        self, rows: list[Row], packed: list[bytes], known: dict[int, int], thorough: bool
    ) -> None:
        """`known` gives the true topics of some pages, by their keys."""
        taught = {n: known[row["key"]] for n, row in enumerate(rows) if row["key"] in known}
        bags = [row["bag"] for row in rows]
        for number, topic in enumerate(self._focus.topics):
            for text in filter(None, topic.examples.values()):
                taught[len(bags)] = number
                bags.append(packed_bag(text))
                packed += self.prior.evidence([Bag.unpack(bags[-1])])
        if packed:
            evidence = Evidence.unpack(packed)
            unread = 1 - evidence.vectors.any(1).mean()
            with_terms = thorough or unread > UNREAD_SHARE
            terms = [Bag.unpack(bag) for bag in bags] if with_terms else None
            self.model = learn(evidence, terms, taught, self._method.exhaustive)

    def _note_interim(self) -> None:
        """Pages may now get evidence that does not suit the saved model. `prepare` mends that."""
        self._state["interim"] = self._state.get("interim", 0) + 1
        self._db.save_setting("model state", self._state)

    def _weigh(self, rows: list[Row]) -> list[bytes]:
        return self.prior.evidence([Bag.unpack(row["bag"]) for row in rows])

    def _last_page(self) -> int:
        return self._db.one("SELECT max(page) FROM features") or 0

    def _sample(self, size: int) -> list[Row]:
        last = self._last_page()
        sampled = "p.id IN (SELECT value FROM json_each(?1)) AND flaw IS NULL AND in_language"
        return self._db.execute(
            f"{_FEATURES} WHERE {sampled} UNION ALL"
            f" {_FEATURES} WHERE p.key IN (SELECT key FROM taught) AND NOT ({sampled})",
            (as_json(np.linspace(1, last, min(size, last)).round().astype(int)),),
        ).fetchall()


class ProvisionalLabeller(Labeller):
    """Stands in while the word model is missing, and leaves the saved model and its labels alone.

    It learns those labels from the pages' own terms, and so labels new pages much as the saved
    model would. Its `basis` is its own, so the link scorer's saved state is left alone too.
    """

    _pages_seen = 0

    @property
    def version(self) -> str:
        return f"provisional {self._state['interim']}"

    def prepare(self) -> None:
        self.train()

    def train_if_grown(self, growth: float) -> None:
        if self._last_page() >= max(FEWEST_PAGES, growth * self._pages_seen):
            self.train()

    def train(self, thorough: bool = False) -> None:
        rows = self._sample(FULL_SAMPLE if thorough else CRAWL_SAMPLE)
        index = {name: number for number, name in enumerate(self.prior.names)}
        index |= {} if self._method.exhaustive else {None: NONE}  # type: ignore[dict-item]
        stored = {
            row["key"]: index[row["topic"]]
            for row in rows
            if (row["model"] or "").startswith(LEARNED) and row["topic"] in index
        }
        self._fit(rows, self._weigh(rows), stored | self.taught, thorough)
        self._pages_seen = self._last_page()
        self._note_interim()

    def relabel(self) -> None:
        sql = f"""
            {_FEATURES} WHERE model IS NOT ?
            AND (coalesce(model, '') NOT LIKE '{LEARNED} %' OR ? AND topic IS NULL) AND p.id > ?
        """
        for rows in self._db.chunks(sql, self.version, self._method.exhaustive):
            keys = [row["key"] for row in rows]
            odds = self._odds(self._weigh(rows), [row["bag"] for row in rows])
            save_labels(self._db, self._labels(keys, odds, self.version)[0], keys)

    def expire(self, pages: Sequence[int]) -> None:
        """Their labels stand until the word model is back, which judges every page again."""


class KeywordLabeller(Labeller):
    """Labels by the keyword formula, which learns nothing. The prior only scores links."""

    def prepare(self) -> None:
        self._keywords = Keywords(self._focus.topics, self._method.frequent)
        self._method.save(self._db)
        self._note_interim()
        self.relabel()

    def label(self, keys: Sequence[int], pages: Sequence[Page]) -> tuple[list[Label], Floats]:
        labels = [
            self._label(k, p.title, p.texts, p.lang) for k, p in zip(keys, pages, strict=True)
        ]
        chances = [[name == label.topic for name in self.prior.names] for label in labels]
        return labels, np.array(chances, np.float32)

    def train(self, thorough: bool = False) -> None:
        pass

    def relabel(self) -> None:
        for rows in self._db.chunks(
            f"{_TEXTS} WHERE model IS NOT ? AND p.id > ?", KEYWORDS, size=50
        ):
            labels = [self._label(*row[1:]) for row in rows]
            save_labels(self._db, labels, [row["key"] for row in rows])

    def _label(self, key: int, title: str, texts: bytes | None, lang: str | None) -> Label:
        counts = self._keywords.count(f"{title}\n{texts_of(texts)[0]}", lang)
        scores = list(map(self._keywords.relevance, counts))
        topic = self.taught.get(key, best_topic(scores))
        return make_label(self.prior.names, topic, scores, KEYWORDS)


def labeller_for(
    db: Database, focus: Focus, download: bool = True, *, proxy: str | None = None
) -> Labeller | None:
    """The labeller for the collection's method. A download of the word model goes by `proxy`."""
    if not focus.topics:
        return None
    embeddings = load_embeddings(focus.model, download, proxy, not focus.used_proxy)
    kind = KeywordLabeller if Method.load(db).name == KEYWORDS else Labeller
    labeller = kind(db, focus, embeddings)
    if kind is Labeller and labeller.lacks_its_model:
        labeller = ProvisionalLabeller(db, focus, embeddings)
    labeller.prepare()
    return labeller
