"""The refinement step: dropping the bodies of the least valuable pages."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tamis.refresh.inventory import Inventory
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.bodies import drop_bodies, size_of_bodies

EXAMPLES = 5
REINDEXED_SHARE = 0.2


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
        size = size_of_bodies(db, ids)
        examples = [db.one("SELECT url FROM pages WHERE id = ?", page) for page in ids[:EXAMPLES]]
        if not dry_run:
            drop_bodies(db, ids[::-1])
    kept = int(inventory.kept[losers].sum())
    if not dry_run:
        # The index only marks what is deleted, so its space comes back by building it again.
        update_index(folder, anew=kept > REINDEXED_SHARE * inventory.kept.sum())
    return Pruning(len(ids), kept, size, examples)
