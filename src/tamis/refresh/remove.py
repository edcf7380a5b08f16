"""`tamis remove`: deleting the pages that match a pattern, and never fetching them again."""

from dataclasses import dataclass, replace
from pathlib import Path

from tamis.errors import UsageError
from tamis.refresh.prune import EXAMPLES, REINDEXED_SHARE
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.curation.removal import delete_pages
from tamis.store.focus import Focus
from tamis.store.reader import spellings_of
from tamis.store.saved_results import delete_saved
from tamis.store.seeds import drop_seed, seed_urls
from tamis.text.patterns import compile_patterns, matches

_ROWS = "SELECT id, url, version, kept FROM pages WHERE outcome != 'removed' AND id > ?"


@dataclass(frozen=True)
class Removal:
    """`kept` counts those of the stored `pages` that search and export showed."""

    pages: int
    kept: int
    seeds: int
    examples: list[str]


def remove(folder: Path, pattern: str, dry_run: bool) -> Removal:
    """The pattern is saved, which takes the addresses that match it out of the queue too."""
    compiled = compile_patterns([pattern])
    with (database.reading if dry_run else database.writing)(folder) as db:
        ids, examples, pages, kept, all_kept = [], list[str](), 0, 0, 0
        for page, url, version, is_kept in db.rows(_ROWS):
            all_kept += is_kept
            if matches(compiled, url):
                ids.append(page)
                pages, kept = pages + bool(version), kept + is_kept
                examples += [url] * bool(version and len(examples) < EXAMPLES)
        seeds = [url for url in seed_urls(db) if matches(compiled, url)]
        if not dry_run:
            focus = Focus.load(db)
            replace(focus, removed=sorted({*focus.removed, pattern})).save(db)
            delete_pages(db, ids, seeds)
    if not dry_run:
        delete_saved(folder)  # The names of clusters are words of their pages.
        update_index(folder, anew=kept > REINDEXED_SHARE * all_kept)
    return Removal(pages, kept, len(seeds), examples)


def remove_seed(folder: Path, typed: str, dry_run: bool) -> Removal:
    """Only takes an address off the list of seeds: no page goes, and nothing is banned."""
    with (database.reading if dry_run else database.writing)(folder) as db:
        if not (seeds := sorted({typed, *spellings_of(typed)}.intersection(seed_urls(db)))):
            raise UsageError(f"{typed} is not one of this collection's start addresses.")
        for url in seeds * (not dry_run):
            drop_seed(db, url)
    return Removal(0, 0, len(seeds), seeds)
