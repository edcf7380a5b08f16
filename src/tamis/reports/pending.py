"""The addresses that are queued for a later run."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tamis.engine.sites import Sites
from tamis.frontier.backlog import Backlog
from tamis.frontier.policy import LinkPolicy
from tamis.frontier.sources import Batch
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.frontier import SeenKeys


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
        focus, seen = Focus.load(db), SeenKeys(db)
        policy, backlog = LinkPolicy(db, focus, Sites(db)), Backlog(db, focus, time.time())
        for source in backlog.sweep():
            keys = source.links.keys.tolist()
            done = backlog.done(keys)
            is_open = np.array([key not in done for key in keys], bool)
            places = np.flatnonzero(
                is_open if source.followed is None else is_open & source.followed
            )
            found_on = db.execute(
                "SELECT run, url FROM pages WHERE id = ?", (source.id,)
            ).fetchone()
            depths, verdicts = (
                Batch([source]).depths[places].tolist(),
                policy.verdicts(source, places),
            )
            for place, depth, why in zip(places.tolist(), depths, verdicts, strict=True):
                if not why and seen.add(keys[place]):
                    yield Pending(source.links.urls[place], depth, *(found_on or (None, None)))
