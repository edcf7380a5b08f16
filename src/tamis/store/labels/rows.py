"""A label as the store holds it, and the labels that people gave."""

from collections.abc import Iterable, Sequence

from tamis.store.database import Database, as_json
from tamis.store.pages import Label
from tamis.topics.model import NONE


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
