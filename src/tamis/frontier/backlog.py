"""Reading the frontier back from disk: seeds, pages whose links are not all done, and failures."""

from collections import deque
from collections.abc import Iterator
from sqlite3 import Row

import numpy as np
import orjson

from tamis.arrays import Mask
from tamis.content.links import Links, Role
from tamis.frontier.scorer import Source
from tamis.net.urls import key_of
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.text.language_codes import primary_code

SOURCE = """
    SELECT p.id, p.site, p.depth, p.scores, p.in_language, p.url, l.links, l.nofollow,
        coalesce(b.barren, 0) AS barren, b.priority
    FROM pages p JOIN links l ON l.page = p.id LEFT JOIN backlog b ON b.page = p.id
"""
_ADD = """
    INSERT OR FAIL INTO backlog VALUES (?1, ?2, ?3)
    ON CONFLICT DO UPDATE SET priority = ?2, barren = ?3
"""
_NEXT = """
    SELECT * FROM (SELECT priority, page FROM backlog WHERE priority = ?1 AND page > ?2 {0})
    UNION ALL SELECT * FROM (SELECT priority, page FROM backlog WHERE priority < ?1 {0}) {0}
""".format("ORDER BY priority DESC, page LIMIT 100")
_NEARER = """
    UPDATE pages SET depth = ?2 WHERE key IN (SELECT value FROM json_each(?1)) AND depth > ?2
    RETURNING id
"""
_RETRIES = "SELECT id, url, depth FROM pages WHERE retry_at IS NOT NULL AND retry_at < ? AND id > ?"


def followable(links: Links, focus: Focus, in_language: bool) -> Mask | None:
    """Which of a page's links may be followed, or None for all. A seed is in the language."""
    if not focus.langs:
        return None
    allowed: Mask = (links.roles == Role.PART) | in_language
    for place in np.flatnonzero(links.roles == Role.TRANSLATION).tolist():
        allowed[place] = primary_code(links.anchors[place]) in focus.langs
    return allowed


def source_of(row: Row, focus: Focus) -> Source:
    """From a row of `SOURCE`."""
    scores = orjson.loads(row["scores"])
    chances = np.array([min(scores.get(name, 0), 1) for name in focus.names], np.float32)
    source = Source(Links(row["links"]), row["id"], key_of(row["site"]), row["depth"])
    source.chances, source.is_barren = chances if scores and focus.topics else None, row["barren"]
    source.followed = followable(source.links, focus, bool(row["in_language"]) or not row["depth"])
    return source


class Backlog:
    def __init__(self, db: Database, focus: Focus, began: float) -> None:
        self._db, self._focus, self._began = db, focus, began

    def add(self, source: Source) -> None:
        relevance = -source.depth if source.chances is None else max(source.chances.tolist())
        self._db.execute(_ADD, (source.id, relevance - 1000 * source.is_barren, source.is_barren))

    def bring_nearer(self, source: Source) -> Iterator[Source]:
        """The stored pages to which `source` is a shorter way, and those beyond them in turn."""
        waiting = deque([source])
        while waiting:
            way = waiting.popleft()
            keys = way.links.keys if way.followed is None else way.links.keys[way.followed]
            for (page,) in self._db.execute(
                _NEARER, (as_json(keys.tolist()), way.depth + 1)
            ).fetchall():
                row = self._db.execute(f"{SOURCE} WHERE p.id = ?", (page,)).fetchone()
                if row and not row["nofollow"]:
                    waiting.append(nearer := source_of(row, self._focus))
                    self.add(nearer)
                    yield nearer

    def remove(self, source: Source) -> None:
        self._db.execute("DELETE FROM backlog WHERE page = ?", (source.id,))

    def clear(self) -> None:
        self._db.execute("DELETE FROM backlog")

    def done(self, keys: list[int]) -> set[int]:
        """Those of `keys` that need no request in this run."""
        rows = self._db.execute(
            "SELECT p.key FROM json_each(?) j JOIN pages p ON p.key = j.value"
            " WHERE p.retry_at IS NULL OR p.retry_at >= ?",
            (as_json(keys), self._began),
        )
        return {key for (key,) in rows}

    def sweep(self) -> Iterator[Source]:
        """Everything that may hold pending links, the most promising first."""
        for rows in self._db.chunks("SELECT rowid, url, guessed FROM seeds WHERE rowid > ?"):
            for guessed in {row["guessed"] for row in rows}:
                urls = [row["url"] for row in rows if row["guessed"] == guessed]
                yield Source(Links.of(urls), seed=1 + guessed)
        yield from self._pages()
        for row in self._db.rows(_RETRIES, self._began):
            yield Source(Links.of([row["url"]]), depth=row["depth"] - 1, is_retry=True)

    def _pages(self) -> Iterator[Source]:
        after = (float("inf"), 0)
        while places := self._db.execute(_NEXT, after).fetchall():
            after = tuple(places[-1])
            for _, page in places:
                if row := self._db.execute(f"{SOURCE} WHERE p.id = ?", (page,)).fetchone():
                    yield source_of(row, self._focus)
