"""Writes that concern stored bodies: dropping them, and saving the forms read from them."""

from collections.abc import Mapping, Sequence

from tamis.store.database import Database, as_json

PAGES_A_COMMIT = 2000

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
        db.execute(
            f"UPDATE pages SET flaw = 'pruned', duplicate_of = NULL WHERE id IN {_PAGES}", some
        )
        db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")


def save_forms(db: Database, forms: Mapping[int, str]) -> None:
    """`forms` gives the JSON of each version's forms."""
    db.executemany("INSERT OR IGNORE INTO forms VALUES (?, ?)", forms.items())
