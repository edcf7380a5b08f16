"""Writes that concern stored bodies: dropping them, and saving what is read from them later."""

import time
from collections.abc import Mapping, Sequence

from tamis.store.database import Database, as_json

PAGES_A_COMMIT = 2000
REREADING = -1  # In the place of the reader's version, while pages wait to be read again.

_PAGES = "(SELECT value FROM json_each(?))"
_BODIES = f"contents WHERE version IN (SELECT id FROM versions WHERE page IN {_PAGES})"


def size_of_bodies(db: Database, pages: Sequence[int]) -> int:
    """The bytes that all the versions of these pages take."""
    return int(db.one(f"SELECT total(length(texts) + length(body)) FROM {_BODIES}", as_json(pages)))


def drop_bodies(db: Database, pages: Sequence[int]) -> None:
    """Commits in small steps that each give their space back, since the disk may be nearly full."""
    for start in range(0, len(pages) or 1, PAGES_A_COMMIT):
        some = (as_json(pages[start : start + PAGES_A_COMMIT]),)
        db.execute(f"DELETE FROM {_BODIES}", some)
        db.execute(f"DELETE FROM outlines WHERE page IN {_PAGES}", some)
        db.execute(
            f"UPDATE pages SET flaw = 'pruned', duplicate_of = NULL WHERE id IN {_PAGES}", some
        )
        db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")


def save_forms(db: Database, forms: Mapping[int, str]) -> None:
    """`forms` gives the JSON of each version's forms."""
    db.executemany("INSERT OR IGNORE INTO forms VALUES (?, ?)", forms.items())


def log_for_index(db: Database, pages: Sequence[int]) -> None:
    """The triggers see a new version or label, but not a new text for the same version."""
    kept = f"SELECT id FROM pages WHERE kept AND id IN {_PAGES}"
    db.execute(f"INSERT OR REPLACE INTO index_log (page) {kept}", (as_json(pages),))


def save_texts(db: Database, pages: Sequence[tuple[int, bytes, bytes, bytes]]) -> None:
    """Each page is its id, with the packed texts, the bag and the evidence that it now has."""
    db.executemany(
        "UPDATE contents SET texts = ? WHERE version = (SELECT version FROM pages WHERE id = ?)",
        [(texts, page) for page, texts, _, _ in pages],
    )
    rows = [(bag, evidence, page) for page, _, bag, evidence in pages]
    db.executemany("UPDATE features SET bag = ?, evidence = ? WHERE page = ?", rows)
    log_for_index(db, ids := [page for page, *_ in pages])
    log_revisions(db, ids)


def log_revisions(db: Database, pages: Sequence[int]) -> None:
    """For `export --since`: these pages' records have changed just now."""
    db.executemany(
        "INSERT INTO revisions VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET at = ?2",
        [(page, time.time()) for page in pages],
    )


def revised_at(db: Database, page: int) -> float:
    return float(db.one("SELECT at FROM revisions WHERE page = ?", page) or 0)


def restore_revision(db: Database, page: int, at: float) -> None:
    """The page's text is again what it was after `at`. A change of its label still counts."""
    sql = "UPDATE revisions SET at = max(?, coalesce(moved_at, 0)) WHERE page = ?"
    db.execute(sql, (at, page))


def expire_labels(db: Database, pages: Sequence[int]) -> None:
    """They stand until the next relabelling."""
    db.execute(f"UPDATE pages SET model = NULL WHERE id IN {_PAGES}", (as_json(pages),))


def save_furniture(db: Database, host: str, packed: bytes) -> None:
    """Every page of the host must have been revised by it."""
    if db.one("SELECT length(furniture) FROM furniture WHERE host = ?", host):
        # An interrupted run's pages have had their chunks and Markdown cut by the old furniture.
        new = db.execute("SELECT page FROM outlines WHERE host = ? AND NOT is_revised", (host,))
        log_revisions(db, [page for (page,) in new])
    db.execute("INSERT OR REPLACE INTO furniture VALUES (?, ?)", (host, packed))
    db.execute("UPDATE outlines SET is_revised = 1 WHERE host = ? AND NOT is_revised", (host,))


def outdate_all(db: Database) -> None:
    """Have every body read again. If this run is cut off, the next command does it."""
    db.execute("UPDATE versions SET reader = 0")
    db.save_setting("reader", REREADING)


def outdate(db: Database, version: int) -> None:
    mark_as_read(db, version, 0)
    db.save_setting("reader", REREADING)


def begin_rereading(db: Database, reader: int) -> None:
    """Duplicates are found anew, among the pages that the new reader has read."""
    if not db.one("SELECT 1 FROM versions WHERE reader = ?", reader):
        db.execute("DELETE FROM bands")


def mark_as_read(db: Database, version: int, reader: int) -> None:
    db.execute("UPDATE versions SET reader = ? WHERE id = ?", (reader, version))
