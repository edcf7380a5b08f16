"""The addresses that are queued for a later run."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tamis.content.links import Role
from tamis.frontier.admission import depth_of
from tamis.frontier.backlog import Backlog
from tamis.frontier.scope import Scope
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.seeds import seed_urls


@dataclass(frozen=True)
class Pending:
    """`parent` is a page that links here, and `run` the run that fetched that page."""

    url: str
    depth: int
    run: int | None
    parent: str | None
    state: str = "pending"


def pending(folder: Path) -> Iterator[Pending]:
    with database.reading(folder) as db:
        focus = Focus.load(db)
        scope, backlog = Scope(focus, seed_urls(db)), Backlog(db, focus, time.time())
        db.execute("CREATE TEMP TABLE given (key INTEGER PRIMARY KEY)")
        db.isolation_level = None
        for source in backlog.sweep():
            links = source.links
            done = backlog.done(keys := links.keys.tolist())
            found_on = db.execute(
                "SELECT run, url FROM pages WHERE id = ?", (source.id,)
            ).fetchone()
            for place, (key, role) in enumerate(zip(keys, links.roles.tolist(), strict=True)):
                if key in done or (source.followed is not None and not source.followed[place]):
                    continue
                url, depth = links.urls[place], depth_of(source.depth, role)
                admitted = source.seed or not scope.refusal(url, depth, role == Role.LISTING)
                if (
                    admitted
                    and db.execute("INSERT OR IGNORE INTO given VALUES (?)", (key,)).rowcount
                ):
                    yield Pending(url, depth, *(found_on or (None, None)))
