"""Writing the frontier on disk, and what a crawl has learned of each site."""

from collections.abc import Iterable

from tamis.net.urls import key_of, origin_of, site_of
from tamis.outcomes import Flaw, Outcome
from tamis.store.database import Database, as_json

_ADD = """
    INSERT OR FAIL INTO backlog VALUES (?1, ?2, ?3)
    ON CONFLICT DO UPDATE SET priority = ?2, barren = ?3
"""
_NEARER = """
    UPDATE pages SET depth = ?2 WHERE key IN (SELECT value FROM json_each(?1)) AND depth > ?2
    RETURNING id
"""
_CHAIN = """
    WITH RECURSIVE chain AS (
        SELECT key, outcome, detail, flaw FROM pages WHERE key = ?
        UNION SELECT p.key, p.outcome, p.detail, p.flaw
        FROM chain JOIN pages p ON chain.outcome = 'redirected' AND p.key = key_of(chain.detail)
    ) SELECT key, outcome, flaw FROM chain
"""
_FRUITFUL = (Outcome.STORED, Outcome.LISTING)
_PLACEHOLDERS = (Flaw.NOINDEX, Flaw.SOFT_404, Flaw.BARRIER, Flaw.EMPTY)


def add_to_backlog(db: Database, page: int, priority: float, is_barren: bool) -> None:
    db.execute(_ADD, (page, priority, is_barren))


def remove_from_backlog(db: Database, page: int) -> None:
    db.execute("DELETE FROM backlog WHERE page = ?", (page,))


def clear_backlog(db: Database) -> None:
    db.execute("DELETE FROM backlog")


def lower_depths(db: Database, keys: list[int], depth: int) -> list[int]:
    """Gives the ids of the pages that were deeper than `depth`."""
    return [page for (page,) in db.execute(_NEARER, (as_json(keys), depth)).fetchall()]


def retry_seeds(db: Database, urls: list[str]) -> None:
    """End these seeds' sites' rests, and queue again those that have not led to a page."""
    db.create_function("key_of", 1, key_of, deterministic=True)
    sites = {key_of(site_of(url)) for url in urls}
    db.executemany("UPDATE sites SET rests_until = 0 WHERE key = ?", zip(sites))
    for url in urls:
        chain = db.execute(_CHAIN, (key_of(url),)).fetchall()
        if not any(
            row["outcome"] in _FRUITFUL and row["flaw"] not in _PLACEHOLDERS for row in chain
        ):
            db.executemany(
                "UPDATE pages SET retry_at = 0 WHERE key = ?", [row[:1] for row in chain]
            )
            if chain:  # Whatever failed it may have answered for robots.txt too.
                db.execute("DELETE FROM robots WHERE origin = ?", (origin_of(url),))


def drop_guess(db: Database, url: str) -> bool:
    """Stop trying a seed whose https was only a guess. False if it is no such seed."""
    changed = db.execute(
        "UPDATE pages SET retry_at = NULL"
        " WHERE key = ? AND url IN (SELECT url FROM seeds WHERE url = ? AND guessed)",
        (key_of(url), url),
    )
    return changed.rowcount > 0


def save_sites(db: Database, rows: Iterable[tuple[int, int, int, float]]) -> None:
    """Each row is a site's key, its pages, those in the language, and when its rest ends."""
    db.executemany("INSERT OR REPLACE INTO sites VALUES (?, ?, ?, ?)", rows)


def save_trap(db: Database, key: int, barren: float, patience: float) -> None:
    db.execute("INSERT OR REPLACE INTO traps VALUES (?, ?, ?)", (key, barren, patience))


def save_robots(db: Database, origin: str, fetched_at: float, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO robots VALUES (?, ?, ?)", (origin, fetched_at, text))


class SeenKeys:
    """A set that may outgrow memory, in a temporary table of a connection that only reads."""

    def __init__(self, db: Database) -> None:
        self._db, db.isolation_level = db, None
        db.execute("CREATE TEMP TABLE seen (key INTEGER PRIMARY KEY)")

    def add(self, key: int) -> bool:
        """False if it was there."""
        return self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount > 0
