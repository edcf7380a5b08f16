"""What refreshes have found, and how a page differs from its version before."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tamis.packing import texts_of
from tamis.store import database
from tamis.store.reader import page_at
from tamis.times import When, iso, moment


@dataclass(frozen=True)
class Change:
    """`change` is changed, new or gone."""

    url: str
    change: str
    at: str
    title: str
    run: int


def changes(folder: Path, since: When | None, run: int | None) -> Iterator[Change]:
    sql = """
        SELECT c.id, p.url, c.change, c.at, v.title, c.run
        FROM checks c JOIN pages p ON p.id = c.page JOIN versions v ON v.id = p.version
        WHERE c.change NOT NULL AND c.at >= ? AND c.run = coalesce(?, c.run) AND c.id > ?
    """
    after = 0 if since is None else moment(since)
    with database.reading(folder) as db:
        for _, url, change, at, title, in_run in db.rows(sql, after, run):
            yield Change(url, change, iso(at), title, in_run)


def diff(folder: Path, url: str) -> str:
    """Empty if there is no earlier version, or if only the links have changed."""
    sql = """
        SELECT fetched_at, title, texts FROM versions v JOIN contents c ON c.version = v.id
        WHERE page = ? ORDER BY id DESC LIMIT 2
    """
    with database.reading(folder) as db:
        versions = db.execute(sql, (page_at(db, url)["id"],)).fetchall()[::-1]
    if len(versions) < 2:
        return ""
    old, new = ([title, *texts_of(texts)[0].splitlines()] for _, title, texts in versions)
    before, after = (iso(fetched_at) for fetched_at, _, _ in versions)
    return "\n".join(difflib.unified_diff(old, new, before, after, lineterm=""))
