"""Labels by the topic model that the collection's own pages have trained."""

from collections.abc import Sequence
from dataclasses import asdict
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats
from tamis.content.page import Page
from tamis.net.urls import key_of
from tamis.store.bodies import expire_labels
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.labels.evidence import StoredEvidence
from tamis.store.labels.rows import make_label, save_labels, taught_topics
from tamis.store.method import LEARNED, Method
from tamis.store.pages import Label
from tamis.text.terms import Bag
from tamis.topics.context import WINDOW, Context
from tamis.topics.embeddings import DEFAULT_MODEL, NO_MODEL, Embeddings
from tamis.topics.foreign_pages import Sampled, foreign_share, weighed
from tamis.topics.learner import FEWEST_PAGES, learn
from tamis.topics.model import TopicModel
from tamis.topics.prior import Evidence, Prior

CRAWL_SAMPLE = 1500
FULL_SAMPLE = 6000
UNREAD_SHARE = 0.25

FEATURES = """
    SELECT p.id, p.key, url, site, parent, flaw, lang, topic, scores, model, evidence, bag
    FROM pages p JOIN features f ON f.page = p.id
"""
_WINDOW = f"{FEATURES} WHERE p.id > ?1 - {WINDOW} AND p.id <= ?1 ORDER BY p.id"
_STALE = f"""
    SELECT min(id) FROM pages p WHERE model IS NOT ?
    AND EXISTS (SELECT 1 FROM features WHERE page = p.id) GROUP BY id / {WINDOW}
"""


def basis_of(focus: Focus, word_model: str) -> int:
    """Identifies the topics and the word model. What was learned holds only for its own basis."""
    return key_of(as_json([[asdict(topic) for topic in focus.topics], word_model]))


class Labeller:
    """Labels by the trained topic model. Each label names the version of it that gave the label."""

    def __init__(self, db: Database, focus: Focus, embeddings: Embeddings) -> None:
        self._db, self._focus, self._method = db, focus, Method.load(db)
        self.prior = Prior(focus.topics, embeddings)
        self._evidence = StoredEvidence(db, focus, self.prior)
        self._is_whole = self.prior.is_whole and embeddings.name == (focus.model or DEFAULT_MODEL)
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
        if state["basis"] == self.basis and not state.get("reads tokens"):
            # Format 1 read other languages with the table, which no longer tries.
            return self._evidence.lacks_tokens()
        if self._is_whole or state["basis"] in (self.basis, basis_of(focus, NO_MODEL)):
            return False
        made_with = state.get("word model", focus.model or DEFAULT_MODEL)
        return bool(state["basis"] == basis_of(focus, made_with))

    def prepare(self) -> None:
        """Weigh every page anew if the topics or the word model changed, or the model is back."""
        if self._state["basis"] == self.basis and not self._state.get("interim"):
            return
        self._evidence.remake()
        self._evidence.load_if_needed(at_any_cost=False)
        self.train(self.model.reads_terms)
        self.relabel()

    def label(
        self, keys: Sequence[int], pages: Sequence[Page], budget: int
    ) -> tuple[list[Label], Floats]:
        """Each page's label and chances by its own words, until `relabel` adds its context."""
        self._evidence.complete(pages, budget)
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

        A crawl leaves out the costly latent terms unless many pages are not in English.
        """
        self._evidence.catch_up()
        rows = self._sample(FULL_SAMPLE if thorough else CRAWL_SAMPLE)
        self._fit(rows, [row["evidence"] for row in rows], self.taught, thorough)
        self._state = {
            "version": self._state["version"] + 1,
            "basis": self.basis,
            "word model": self.prior.word_model,
            "pages": self._last_page(),
            "reads tokens": True,
        }
        self._db.save_setting("model", self.model.to_bytes())
        self._db.save_setting("model state", self._state)

    def relabel(self) -> None:
        """Bring every label up to date, which may mean waiting for a download."""
        self.read_foreign()
        self.judge_in_context()

    def judge_in_context(self) -> None:
        """Judge each window of pages that has a label from another version."""
        for (page,) in self._db.execute(_STALE, (self.version,)).fetchall():
            keys, odds = self.context_of(page).verdicts(page)
            save_labels(self._db, self._labels(keys, odds, self.version)[0], keys)

    def read_foreign(self, at_any_cost: bool = False) -> None:
        """Read the stored pages in other languages, if their model is at hand or called for."""
        self._evidence.load_if_needed(at_any_cost)
        self.expire(pages := self._evidence.catch_up())
        if len(pages) > UNREAD_SHARE * self._last_page():
            self.train(self.model.reads_terms)

    def unjudged(self) -> int:
        """How many pages have had only keywords to go by, for want of a word model."""
        return self._evidence.unread() if self._is_whole else self._evidence.sound()

    def expire(self, pages: Sequence[int]) -> None:
        """These pages' texts have been revised, so `relabel` must judge them again."""
        expire_labels(self._db, pages)

    def _fit(
        self, rows: list[Row], packed: list[bytes], known: dict[int, int], thorough: bool
    ) -> None:
        """`known` gives the true topics of some pages, by their keys."""
        taught = {n: known[row["key"]] for n, row in enumerate(rows) if row["key"] in known}
        bags, langs = [row["bag"] for row in rows], [row["lang"] for row in rows]
        for number, topic in enumerate(self._focus.topics):
            for example in map(Sampled.of, filter(None, topic.examples.values())):
                taught[len(bags)] = number
                bags.append(example.bag)
                packed += weighed(self.prior, [example])
        if packed:
            evidence, foreign = Evidence.unpack(packed), foreign_share(langs)
            unread = max(1 - evidence.vectors.any(1).mean(), foreign)
            terms = list(map(Bag.unpack, bags)) if thorough or unread > UNREAD_SHARE else None
            self.model = learn(evidence, terms, taught, self._method.exhaustive, foreign)

    def _note_interim(self) -> None:
        """Pages may now get evidence that does not suit the saved model. `prepare` mends that."""
        self._state["interim"] = self._state.get("interim", 0) + 1
        self._db.save_setting("model state", self._state)

    def _last_page(self) -> int:
        return self._db.one("SELECT max(page) FROM features") or 0

    def _sample(self, size: int) -> list[Row]:
        last = self._last_page()
        sampled = "p.id IN (SELECT value FROM json_each(?1)) AND flaw IS NULL AND in_language"
        return self._db.execute(
            f"{FEATURES} WHERE {sampled} UNION ALL"
            f" {FEATURES} WHERE p.key IN (SELECT key FROM taught) AND NOT ({sampled})",
            (as_json(np.linspace(1, last, min(size, last)).round().astype(int)),),
        ).fetchall()
