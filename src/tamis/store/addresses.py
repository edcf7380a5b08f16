"""Labels from people: finding the stored page that an address means, and saving its label."""

from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from tamis.net.urls import key_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.store.reader import find, spellings_of

LONGEST_CHAIN = 20

# The schema has room only for whether the model agreed, and a corrected label needs what it said.
_GUESSES = "sampled topics"
_TEACH = "INSERT INTO taught VALUES (?, ?, ?, 0, NULL) ON CONFLICT DO UPDATE SET topic = ?3"


class TrueLabel(NamedTuple):
    """`sampled_as` is the topic that the model had given a page that was drawn at random."""

    url: str
    topic: str | None
    sampled_as: str | None = None


def addresses_of(typed: str, base: Path) -> list[str]:
    """Without a scheme it may be a file, seen from its table's folder or the current one."""
    if "://" in typed or "\0" in typed:
        return spellings_of(typed)
    files = [(folder / typed).resolve().as_uri() for folder in (base, Path())]
    return files if Path(typed).is_absolute() else files + spellings_of(typed)


def stored_at(db: Database, url: str) -> Row | None:
    """The row of `pages` for the page at an address, or where it redirects to."""
    for _ in range(LONGEST_CHAIN):
        if not (row := find(db, url)) or row["version"] is not None:
            return row
        if row["outcome"] != Outcome.REDIRECTED:
            break
        url = row["detail"]
    return None


def save_taught(db: Database, labels: Iterable[TrueLabel]) -> None:
    """Save people's labels. The pages' stored labels are marked to be made again."""
    guesses = db.setting(_GUESSES) or {}
    for url, topic, sampled_as in labels:
        old = db.execute("SELECT * FROM taught WHERE key = ?", (key := key_of(url),)).fetchone()
        if sampled_as and not old:
            guesses[url] = sampled_as
        elif old and old["at_random"] and old["agreed"]:
            guesses[url] = old["topic"]
        db.execute(_TEACH, (key, url, topic))
        if url in guesses:
            sql = "UPDATE taught SET at_random = 1, agreed = ? WHERE key = ?"
            db.execute(sql, (guesses[url] == topic, key))
        db.execute("UPDATE pages SET model = NULL WHERE key = ?", (key,))
    db.save_setting(_GUESSES, guesses)


def drop_taught(db: Database, url: str) -> bool:
    """Whether the address had a label."""
    guesses = db.setting(_GUESSES) or {}
    db.save_setting(_GUESSES, {each: guess for each, guess in guesses.items() if each != url})
    db.execute("UPDATE pages SET model = NULL WHERE key = ?", (key_of(url),))
    return bool(db.execute("DELETE FROM taught WHERE key = ?", (key_of(url),)).rowcount)


def drop_sample(db: Database) -> None:
    """A random sample says nothing of the precision of other topics. Its labels stay."""
    db.execute("UPDATE taught SET at_random = 0, agreed = NULL WHERE at_random")
    db.save_setting(_GUESSES, {})


def trim_sample(db: Database) -> None:
    """Forget the guesses for pages that have been removed."""
    guesses, taught = db.setting(_GUESSES) or {}, db.execute("SELECT url FROM taught")
    db.save_setting(_GUESSES, {url: guesses[url] for (url,) in taught.fetchall() if url in guesses})
