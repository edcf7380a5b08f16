"""The labels that people have given."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tamis.store import database
from tamis.store.focus import Focus

_TAUGHT = """
    SELECT t.url, t.topic, v.title, t.at_random FROM taught t
    LEFT JOIN pages p ON p.key = t.key LEFT JOIN versions v ON v.id = p.version ORDER BY t.url
"""


@dataclass(frozen=True)
class TaughtLabel:
    """`state` is used, waiting (for its page) or unused (its topic is no longer one)."""

    url: str
    topic: str | None
    title: str
    at_random: bool
    state: str


def taught_labels(folder: Path) -> Iterator[TaughtLabel]:
    with database.reading(folder) as db:
        known, rows = {None, *Focus.load(db).names}, db.execute(_TAUGHT).fetchall()
    for url, topic, title, at_random in rows:
        state = "unused" if topic not in known else "waiting" if title is None else "used"
        yield TaughtLabel(url, topic, title or "", bool(at_random), state)
