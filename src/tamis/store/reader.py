"""Reading stored pages, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from sqlite3 import Row
from typing import TYPE_CHECKING, Any

import orjson
from xxhash import xxh3_128_hexdigest

from tamis.compression import decompress, texts_of
from tamis.errors import TamisError
from tamis.net.routes import with_hash, with_parameter
from tamis.net.urls import key_of, normalize
from tamis.store.database import Database
from tamis.store.filters import Filters
from tamis.times import iso

if TYPE_CHECKING:
    from tamis.content.furniture import Furniture


@dataclass(frozen=True)
class StoredPage:
    """`score` is the page's relevance: its topic's score, or its best one if it has no topic."""

    url: str
    title: str
    description: str
    text: str
    lang: str | None
    topic: str | None
    score: float | None
    scores: dict[str, float]
    depth: int
    fetched_at: str
    site: str
    run: int
    meta_title: str
    keywords: str
    kept: bool
    state: str = "done"
    date: str | None = None
    author: str | None = None
    digest: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    lang_share: float | None = None
    is_index: bool = False
    opt_out: bool = False


@dataclass(frozen=True)
class Body:
    """A response as it came. `raw` still has the Content-Encoding that `headers` names."""

    headers: dict[str, str]
    raw: bytes

    def decoded(self) -> bytes:
        from tamis.net.content_encoding import LARGEST_DOCUMENT, decode_start

        # Format 1 may hold a stream that was cut short, which `decode` would refuse.
        return decode_start(self.raw, self.headers.get("content-encoding", ""), LARGEST_DOCUMENT)


_COLUMNS = """
    p.id, v.id AS version, p.url, p.site, p.run, p.depth, p.lang, p.topic, p.score, p.scores,
    p.outcome, p.flaw, v.title, v.meta_title, v.description, v.keywords, v.fetched_at, c.texts,
    v.date, v.author, v.lang_share, v.is_index, v.opt_out, c.meta
"""
_THEN = ", ".join(
    f"iif(l.version, l.{name}, p.{name}) AS {name}" for name in ("lang", "topic", "score", "scores")
)
# A page that has since gone was still there, and kept, at the time.
_AS_OF = f"""
    SELECT {_COLUMNS}, p.kept FROM (
        SELECT p.id, v.id AS version, url, site, run, depth, 'stored' AS outcome, flaw, {_THEN},
            coalesce(l.kept, flaw IS NULL AND in_language AND on_topic) AS kept
        FROM pages p JOIN versions v
            ON v.id = (SELECT max(id) FROM versions WHERE page = p.id AND since <= ?1)
        LEFT JOIN past_labels l ON l.version = v.id
    ) p CROSS JOIN versions v ON v.id = p.version JOIN contents c ON c.version = v.id
    WHERE 'gone' IS NOT (SELECT change FROM checks WHERE page = p.id AND at <= ?1
        AND change IN ('gone', 'new', 'changed') ORDER BY id DESC)
"""
_NOW = f"""
    SELECT {_COLUMNS}, p.kept FROM pages p CROSS JOIN versions v ON v.id = p.version
    LEFT JOIN contents c ON c.version = v.id WHERE 1
"""


def page_rows(
    db: Database, filters: Filters, everything: bool = False, as_of: float | None = None
) -> Iterator[Row]:
    """Rows for `stored_page`. Each has the `id` of its page and of its `version` too."""
    where, parameters = filters.checked(db).where()
    sql, first = (_NOW, []) if as_of is None else (_AS_OF, [as_of])
    where += "" if everything else " AND +p.kept"
    return db.rows(f"{sql} AND {where} AND p.id > ?", *first, *parameters, size=50)


def stored_page(row: Row) -> StoredPage:
    same = ("title", "description", "lang", "topic", "score", "depth", "site", "run")
    text = texts_of(row["texts"])[0]
    return StoredPage(
        **{name: row[name] for name in (*same, "meta_title", "keywords", "date", "author")},
        url=with_hash(row["url"]),
        text=text,
        digest=xxh3_128_hexdigest(text.encode()),
        meta=orjson.loads(decompress(row["meta"])) if row["meta"] else {},
        lang_share=row["lang_share"],
        is_index=bool(row["is_index"]),
        opt_out=bool(row["opt_out"]),
        scores=orjson.loads(row["scores"]),
        fetched_at=iso(row["fetched_at"]),
        kept=bool(row["kept"]),
        state=next((s for s in ("gone", "pruned") if s in (row["outcome"], row["flaw"])), "done"),
    )


def page_at(db: Database, url: str) -> Row:
    """The row for `stored_page` of one address."""
    found = find(db, url)
    if not (row := found and db.execute(f"{_NOW} AND p.id = ?", (found["id"],)).fetchone()):
        raise TamisError(f"No page is stored for {url}. To see why, run: tamis why URL")
    return row  # type: ignore[no-any-return]


def spellings_of(typed: str) -> list[str]:
    """What a typed address may be stored as. Imported files have `file:` addresses."""
    typed = typed.strip()
    tries = [typed] if "://" in typed else [f"https://{typed}", f"http://{typed}"]
    tries = list(dict.fromkeys([*map(with_parameter, tries), *tries]))
    return [normalize(url) or url for url in tries]


def find(db: Database, typed: str) -> Row | None:
    """The row of `pages` for a typed address, preferring one that gave a page."""
    sql = "SELECT * FROM pages WHERE key = ?"
    rows = [row for url in spellings_of(typed) for row in db.execute(sql, (key_of(url),))]
    return max(rows, key=lambda row: row["version"] is not None, default=None)


def body_of(db: Database, version: int) -> Body | None:
    """None if it has been pruned."""
    sql = (
        "SELECT headers, compressed, body FROM versions JOIN contents ON version = id WHERE id = ?"
    )
    if not (row := db.execute(sql, (version,)).fetchone()):
        return None
    return Body(
        orjson.loads(row["headers"]), decompress(row["body"]) if row["compressed"] else row["body"]
    )


def furniture_at(db: Database, host: str) -> "Furniture":
    from tamis.content.furniture import Furniture  # It needs NumPy, which a plain export does not.

    return Furniture.unpack(db.one("SELECT furniture FROM furniture WHERE host = ?", host) or b"")
