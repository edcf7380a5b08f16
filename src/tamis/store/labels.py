"""The collection's topic model: training it on the stored pages, and keeping labels current."""

from collections.abc import Sequence
from dataclasses import asdict
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats
from tamis.net.urls import key_of
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.pages import Label
from tamis.text.terms import Bag, packed_bag
from tamis.topics.embeddings import Embeddings, load_embeddings
from tamis.topics.model import NONE, TopicModel
from tamis.topics.prior import Evidence, Prior
from tamis.topics.self_training import FEWEST_PAGES, learn

CRAWL_SAMPLE = 1500
FULL_SAMPLE = 6000
UNREAD_SHARE = 0.25

SET_LABEL = (
    "UPDATE pages SET (topic, score, scores, model, on_topic) = (?, ?, ?, ?, ?) WHERE id = ?"
)
_FEATURES = "SELECT p.id, p.key, f.evidence, {bag} FROM pages p JOIN features f ON f.page = p.id"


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


class Labeller:
    """Holds the current snapshot. Each label names the snapshot that gave it."""

    def __init__(self, db: Database, focus: Focus, embeddings: Embeddings) -> None:
        self._db, self._topics = db, focus.topics
        self.prior = Prior(focus.topics, embeddings)
        self.taught = taught_topics(db, self.prior.names)
        self.basis = key_of(as_json([[asdict(topic) for topic in focus.topics], embeddings.name]))
        self._state = db.setting("model state") or {"version": 0, "basis": None}
        self._is_current = self._state["basis"] == self.basis
        self.model = TopicModel.untrained(len(focus.topics))
        if self._is_current:
            self.model = TopicModel.from_bytes(db.setting("model"))

    @property
    def version(self) -> str:
        return f"learned {self._state['version']}"

    def prepare(self) -> None:
        """If the topics or the word model have changed, weigh every stored page anew."""
        if self._is_current:
            return
        for rows in self._db.chunks("SELECT page, bag FROM features WHERE page > ?"):
            fresh = self.prior.evidence([Bag.unpack(row["bag"]) for row in rows])
            updates = zip(fresh, (row["page"] for row in rows), strict=True)
            self._db.executemany("UPDATE features SET evidence = ? WHERE page = ?", updates)
        self._is_current = True
        self.train()
        self.relabel()

    def judge(
        self, keys: Sequence[int], evidence: Sequence[bytes], bags: Sequence[bytes]
    ) -> tuple[list[Label], Floats]:
        """The label of each page, and its chance of each topic. A person's label always stands."""
        unpacked = [Bag.unpack(bag) for bag in bags] if self.model.reads_terms else []
        chances = self.model.chances(Evidence.unpack(evidence), unpacked)
        topics = self.model.choose(chances).tolist()
        for row, key in enumerate(keys if self.taught else ()):
            if key in self.taught:
                topics[row] = self.taught[key]
                chances[row] = np.arange(chances.shape[1]) == topics[row]
        names, version = self.prior.names, self.version
        rounded = chances.astype(float).round(3).tolist()
        return [
            make_label(names, *each, version) for each in zip(topics, rounded, strict=True)
        ], chances

    def train_if_grown(self, growth: float) -> None:
        """Train again if the collection is `growth` times what the model has seen."""
        pages = self._db.one("SELECT coalesce(max(page), 0) FROM features")
        if pages >= max(FEWEST_PAGES, growth * self._state["pages"]):
            self.train()

    def train(self, thorough: bool = False, exhaustive: bool = False) -> None:
        """Learn from an even sample of the pages and from all that people have labelled.

        A crawl leaves out the costly latent terms unless the word model cannot read the pages.
        """
        last = self._db.one("SELECT coalesce(max(page), 0) FROM features")
        rows = self._sample(last, FULL_SAMPLE if thorough else CRAWL_SAMPLE)
        taught = {
            n: self.taught[row["key"]] for n, row in enumerate(rows) if row["key"] in self.taught
        }
        bags, packed = [row["bag"] for row in rows], [row["evidence"] for row in rows]
        for number, topic in enumerate(self._topics):
            for text in filter(None, topic.examples.values()):
                taught[len(bags)] = number
                bags.append(packed_bag(text))
                packed += self.prior.evidence([Bag.unpack(bags[-1])])
        if packed:
            evidence = Evidence.unpack(packed)
            unread = 1 - evidence.vectors.any(1).mean()
            with_terms = thorough or unread > UNREAD_SHARE
            terms = [Bag.unpack(bag) for bag in bags] if with_terms else None
            self.model = learn(evidence, terms, taught, exhaustive)
        self._state = {"version": self._state["version"] + 1, "basis": self.basis, "pages": last}
        self._db.save_setting("model", self.model.to_bytes())
        self._db.save_setting("model state", self._state)

    def relabel(self) -> None:
        select = _FEATURES.format(bag="f.bag" if self.model.reads_terms else "NULL")
        for rows in self._db.chunks(f"{select} WHERE model IS NOT ? AND p.id > ?", self.version):
            ids, keys, evidence, bags = zip(*rows, strict=True)
            labels, _ = self.judge(keys, evidence, bags)
            self._db.executemany(SET_LABEL, [(*a, b) for a, b in zip(labels, ids, strict=True)])

    def _sample(self, last: int, size: int) -> list[Row]:
        ids = as_json(np.linspace(1, last, min(size, last)).round().astype(int))
        return self._db.execute(
            f"{_FEATURES.format(bag='f.bag')} WHERE p.id IN (SELECT value FROM json_each(?))"
            " AND flaw IS NULL AND in_language"
            f" UNION ALL {_FEATURES.format(bag='f.bag')} WHERE p.key IN (SELECT key FROM taught)"
            " AND NOT (p.id IN (SELECT value FROM json_each(?1)) AND flaw IS NULL AND in_language)",
            (ids,),
        ).fetchall()


def labeller_for(db: Database, focus: Focus, download: bool = True) -> Labeller | None:
    if not focus.topics:
        return None
    labeller = Labeller(db, focus, load_embeddings(focus.model, download))
    labeller.prepare()
    return labeller
