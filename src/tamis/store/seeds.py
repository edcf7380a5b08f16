"""The collection's start addresses."""

from collections.abc import Iterable

from tamis.net.urls import key_of
from tamis.store.database import Database


def add_seeds(db: Database, seeds: Iterable[tuple[str, bool]], given: bool = True) -> None:
    """Each seed is an address, and whether its scheme is a guess."""
    db.executemany(
        "INSERT INTO seeds VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET given = 1, guessed = excluded.guessed WHERE excluded.given",
        ((url, given, guessed) for url, guessed in seeds),
    )


def seed_urls(db: Database, only_given: bool = False) -> list[str]:
    return [url for (url,) in db.execute("SELECT url FROM seeds WHERE given >= ?", (only_given,))]


def drop_adopted_seeds(db: Database, urls: Iterable[str]) -> None:
    """Those that the user gave stay."""
    db.executemany("DELETE FROM seeds WHERE url = ? AND NOT given", zip(urls))


def drop_seed(db: Database, url: str) -> None:
    """Its pages stay. If it gave none, it is not tried again."""
    db.execute("DELETE FROM seeds WHERE url = ?", (url,))
    db.execute("UPDATE pages SET retry_at = NULL WHERE key = ? AND version IS NULL", (key_of(url),))
