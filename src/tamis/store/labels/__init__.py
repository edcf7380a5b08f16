"""Giving the collection's pages their topics, and keeping those labels current."""

from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels.keywords import KeywordLabeller
from tamis.store.labels.learned import CRAWL_SAMPLE, FULL_SAMPLE, Labeller
from tamis.store.labels.provisional import ProvisionalLabeller
from tamis.store.labels.rows import make_label, save_labels, taught_topics
from tamis.store.method import KEYWORDS, Method
from tamis.topics.embeddings import load_embeddings

__all__ = [
    "CRAWL_SAMPLE",
    "FULL_SAMPLE",
    "Labeller",
    "labeller_for",
    "make_label",
    "save_labels",
    "taught_topics",
]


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
    if kind is Labeller and set(focus.langs) - {"en"}:
        embeddings.load_tokens()
    labeller.prepare()
    return labeller
