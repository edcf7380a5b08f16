"""Deleting pages for good. An address keeps its row, which tells exports and the index of it."""

from collections.abc import Sequence

from tamis.outcomes import Outcome
from tamis.store.addresses import trim_sample
from tamis.store.database import Database, as_json
from tamis.store.duplicates import Duplicates

_PAGES = "(SELECT value FROM json_each(?1))"
_BLANK = f"""
    UPDATE pages SET (outcome, detail, retry_at, version, lang, flaw, duplicate_of, topic, score,
        scores, model, chosen_for)
        = ('{Outcome.REMOVED}', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{{}}', NULL, NULL)
    WHERE id IN {_PAGES}
"""
_VERSIONS = f"version IN (SELECT id FROM versions WHERE page IN {_PAGES})"
_KEYS = f"key IN (SELECT key FROM pages WHERE id IN {_PAGES})"
_OF_PAGES = "versions features bands outlines links backlog checks listings".split()
_DELETIONS = {
    **dict.fromkeys(("contents", "forms", "past_labels", "rulings"), _VERSIONS),
    **dict.fromkeys(_OF_PAGES, f"page IN {_PAGES}"),
    **dict.fromkeys(("taught", "plugin_scores"), _KEYS),
    "claims": f"{_KEYS} OR listing IN {_PAGES}",
}


def delete_pages(db: Database, pages: Sequence[int], seeds: Sequence[str]) -> None:
    """This commits, and overwrites the freed bytes, since a removal may be a duty."""
    db.execute("PRAGMA secure_delete = ON")
    db.execute(_BLANK, ids := (as_json(pages),))  # First, as the tallies need the versions' sizes.
    duplicates = Duplicates(db)
    for page in pages:
        duplicates.release(page)
    for table, condition in _DELETIONS.items():
        db.execute(f"DELETE FROM {table} WHERE {condition}", ids)
    trim_sample(db)
    db.executemany("DELETE FROM seeds WHERE url = ?", zip(seeds))
    db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
