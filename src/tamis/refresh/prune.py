"""The refinement step: dropping the bodies of the least valuable pages."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tamis.refresh.inventory import Inventory
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.database import Database, as_json

EXAMPLES = 5
REINDEXED_SHARE = 0.2
PAGES_A_COMMIT = 2000

_PAGES = "(SELECT value FROM json_each(?))"
_BODIES = f"contents WHERE version IN (SELECT id FROM versions WHERE page IN {_PAGES})"


@dataclass(frozen=True)
class Pruning:
    """`kept` counts those of the `pages` that search and export showed. `examples` are the most
    valuable of them."""

    pages: int
    kept: int
    bytes: int
    examples: list[str]


def prune(folder: Path, keep: int, dry_run: bool) -> Pruning:
    """A pruned page keeps its address, title, label and links, and is not fetched again."""
    with (database.reading if dry_run else database.writing)(folder) as db:
        inventory = Inventory(db)
        # Kept pages outrank all others, so no original goes while its duplicates stay.
        losers = np.lexsort((-inventory.worth, ~inventory.kept))[keep:]
        ids = inventory.ids[losers].tolist()
        size = db.one(f"SELECT total(length(texts) + length(body)) FROM {_BODIES}", as_json(ids))
        examples = [db.one("SELECT url FROM pages WHERE id = ?", page) for page in ids[:EXAMPLES]]
        if not dry_run:
            _drop(db, ids[::-1])
    kept = int(inventory.kept[losers].sum())
    if not dry_run:
        # The index only marks what is deleted, so its space comes back by building it again.
        update_index(folder, anew=kept > REINDEXED_SHARE * inventory.kept.sum())
    return Pruning(len(ids), kept, int(size), examples)


def _drop(db: Database, ids: list[int]) -> None:
    """In small steps that each give their space back, since the disk may be nearly full."""
    for start in range(0, len(ids) or 1, PAGES_A_COMMIT):
        some = (as_json(ids[start : start + PAGES_A_COMMIT]),)
        db.execute(f"DELETE FROM {_BODIES}", some)
        db.execute(
            f"UPDATE pages SET flaw = 'pruned', duplicate_of = NULL WHERE id IN {_PAGES}", some
        )
        db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
