"""Labels from people: finding the stored page that an address means, and saving its label."""

from pathlib import Path
from sqlite3 import Row

from tamis.net.urls import key_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.store.reader import find, spellings_of

LONGEST_CHAIN = 20

_TEACH = """
    INSERT INTO taught VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET topic = excluded.topic, agreed = agreed AND topic IS excluded.topic
"""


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


def save_taught(
    db: Database, url: str, topic: str | None, at_random: bool = False, agreed: bool = False
) -> None:
    """Save a person's label. The page's stored label is marked to be made again."""
    db.execute(_TEACH, (key := key_of(url), url, topic, at_random, agreed))
    db.execute("UPDATE pages SET model = NULL WHERE key = ?", (key,))
