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

REMEMBERED_KEYS = 200_000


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
        # Most links are those of other pages again, and need no second look-up.
        settled = set[int]()
        for source in backlog.sweep():
            if len(settled) > REMEMBERED_KEYS:
                settled.clear()
            keys = source.links.keys.tolist()
            if unknown := [key for key in keys if key not in settled]:
                settled |= backlog.done(unknown)
            is_open = np.array([key not in settled for key in keys], bool)
            places = np.flatnonzero(
                is_open if source.followed is None else is_open & source.followed
            )
            if not len(places):
                continue
            found_on = db.execute(
                "SELECT run, url FROM pages WHERE id = ?", (source.id,)
            ).fetchone()
            depths, verdicts = (
                Batch([source]).depths[places].tolist(),
                policy.verdicts(source, places),
            )
            for place, depth, why in zip(places.tolist(), depths, verdicts, strict=True):
                if not why and seen.add(keys[place]):
                    settled.add(keys[place])
                    yield Pending(source.links.urls[place], depth, *(found_on or (None, None)))
