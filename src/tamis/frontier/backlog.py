"""Reading the frontier back from disk: seeds, pages whose links are not all done, and failures."""

import time
from collections import deque
from collections.abc import Iterator
from sqlite3 import Row

import numpy as np
import orjson

from tamis.content.links import Links, Role
from tamis.frontier.policy import followable
from tamis.frontier.sources import Source
from tamis.net.robots import CACHE_SECONDS
from tamis.net.urls import key_of
from tamis.outcomes import Outcome
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.frontier import add_to_backlog, clear_backlog, lower_depths, remove_from_backlog

SOURCE = """
    SELECT p.id, p.site, p.depth, p.scores, p.in_language, p.url, l.links, l.nofollow,
        coalesce(b.barren, 0) AS barren, b.priority
    FROM pages p JOIN links l ON l.page = p.id LEFT JOIN backlog b ON b.page = p.id
"""
_NEXT = """
    SELECT * FROM (SELECT priority, page FROM backlog WHERE priority = ?1 AND page > ?2 {0})
    UNION ALL SELECT * FROM (SELECT priority, page FROM backlog WHERE priority < ?1 {0}) {0}
""".format("ORDER BY priority DESC, page LIMIT 100")
_SEEDS = "SELECT rowid, url, guessed FROM seeds WHERE rowid > ?"
# A time that lies further ahead than any that is ever set was saved by a clock that ran ahead.
_DUE = f"""
    retry_at NOT BETWEEN ?1 AND ?2 + iif(outcome = '{Outcome.ROBOTS}', {CACHE_SECONDS}, 0)
"""
_RETRIES = f"""
    SELECT id, url, depth, id IN (SELECT page FROM listings) AS is_listing FROM pages
    WHERE retry_at IS NOT NULL AND {_DUE} AND id > ?
"""
# A page that a wall redirected to is not queued, but is fetched again if something leads there.
_KNOWN = f"""
    SELECT p.key, coalesce({_DUE}, outcome = '{Outcome.WALL}') AS is_due, retry_at
    FROM json_each(?3) j JOIN pages p ON p.key = j.value
"""


def source_of(row: Row, focus: Focus) -> Source:
    """From a row of `SOURCE`."""
    scores = orjson.loads(row["scores"])
    chances = np.array([min(scores.get(name, 0), 1) for name in focus.names], np.float32)
    source = Source(Links(row["links"]), row["id"], key_of(row["site"]), row["depth"])
    source.url = row["url"]
    source.chances, source.is_barren = chances if scores and focus.topics else None, row["barren"]
    source.followed = followable(source.links, focus, bool(row["in_language"]) or not row["depth"])
    return source


class Backlog:
    """`left` holds the keys of the addresses that this run has had to leave for a later one."""

    def __init__(self, db: Database, focus: Focus, began: float) -> None:
        self._db, self._focus, self._began = db, focus, began
        self.left: set[int] = set()
        self.has_postponed = False

    def add(self, source: Source) -> None:
        assert source.id
        relevance = -source.depth if source.chances is None else max(source.chances.tolist())
        add_to_backlog(self._db, source.id, relevance - 1000 * source.is_barren, source.is_barren)

    def postpone(self, url: str) -> None:
        """Such a link gets no row of its own, so from now on every page stays in the backlog."""
        self.left.add(key_of(url))
        self.has_postponed = True

    def bring_nearer(self, source: Source) -> Iterator[Source]:
        """The stored pages to which `source` is a shorter way, and those beyond them in turn."""
        waiting = deque([source])
        while waiting:
            way = waiting.popleft()
            keys = way.links.keys if way.followed is None else way.links.keys[way.followed]
            for page in lower_depths(self._db, keys.tolist(), way.depth + 1):
                row = self._db.execute(f"{SOURCE} WHERE p.id = ?", (page,)).fetchone()
                if row and not row["nofollow"]:
                    waiting.append(nearer := source_of(row, self._focus))
                    self.add(nearer)
                    yield nearer

    def remove(self, source: Source) -> None:
        if source.id and not self.has_postponed:
            remove_from_backlog(self._db, source.id)

    def clear(self) -> None:
        if not self.has_postponed:
            clear_backlog(self._db)

    def done(self, keys: list[int]) -> set[int]:
        """Those of `keys` that need no request in this run."""
        known = {key for key, is_due, _ in self._known(keys) if not is_due}
        return known | self.left.intersection(keys) if self.left else known

    def sweep(self) -> Iterator[Source]:
        """Everything that may hold pending links, the most promising first."""
        for rows in self._db.chunks(_SEEDS):
            keys = [key_of(row["url"]) for row in rows]
            # One that has been given again has a `retry_at` of 0.
            failed = {key for key, _, retry_at in self._known(keys) if retry_at}
            kinds = [(row["guessed"], key in failed) for row, key in zip(rows, keys, strict=True)]
            for guessed, has_failed in set(kinds):
                urls = [
                    r["url"] for r, k in zip(rows, kinds, strict=True) if k == (guessed, has_failed)
                ]
                yield Source(Links.of(urls), seed=1 + guessed, is_retry=has_failed)
        yield from self._pages()
        for row in self._db.rows(_RETRIES, *self._window()):
            role = Role.LISTING if row["is_listing"] else Role.PART
            yield Source(Links.of([row["url"]], role), depth=row["depth"], is_retry=True)

    def _known(self, keys: list[int]) -> Iterator[Row]:
        return self._db.execute(_KNOWN, (*self._window(), as_json(keys)))

    def _window(self) -> tuple[float, float]:
        return self._began, time.time()

    def _pages(self) -> Iterator[Source]:
        after = (float("inf"), 0)
        while places := self._db.execute(_NEXT, after).fetchall():
            after = tuple(places[-1])
            for _, page in places:
                if row := self._db.execute(f"{SOURCE} WHERE p.id = ?", (page,)).fetchone():
                    yield source_of(row, self._focus)
