"""Reading stored pages, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from sqlite3 import Row
from typing import TYPE_CHECKING, Any

import orjson
from xxhash import xxh3_128_hexdigest

from tamis.compression import decompress, texts_of
from tamis.errors import TamisError
from tamis.net.routes import with_hash, with_parameter
from tamis.net.urls import host_of, key_of, normalize
from tamis.store.database import Database, reading
from tamis.store.filters import Filters
from tamis.store.focus import Focus
from tamis.times import iso

if TYPE_CHECKING:
    from tamis.content.furniture import Furniture
    from tamis.content.stored_body import StoredBody


@dataclass(frozen=True)
class StoredPage:
    """`score` is the page's relevance: its topic's score, or its best one if it has no topic.

    `html`, `headers` and `markdown` are no fields. They are read from the store when asked for.
    """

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
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def html(self) -> str:
        """Empty if the page is no HTML, or has been pruned."""
        return self._body().html()

    @property
    def headers(self) -> dict[str, str]:
        return self._body().headers

    @property
    def markdown(self) -> str:
        return self._body().markdown()

    def placed(self, folder: Path, version: int) -> StoredPage:
        """Say where its body is. JSON leaves out a name that starts with an underscore."""
        vars(self)["_place"] = (folder, version)
        return self

    def _body(self) -> StoredBody:
        if not (place := vars(self).get("_place")):
            raise TamisError("Only a page as a collection gave it can read its body.")
        with reading(place[0]) as db:
            # A refresh may since have put an equal version in the place of this one.
            version = db.one(_VERSION_NOW, key_of(spellings_of(self.url)[0]), place[1])
            return BodyReader(db).read(self.url, self.text, version)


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
    v.date, v.author, v.lang_share, v.is_index, v.opt_out, c.meta,
    (SELECT fields FROM rulings WHERE version = v.id) AS fields
"""
_VERSION_NOW = """
    SELECT coalesce((SELECT id FROM versions WHERE id = ?2 AND page = p.id), version)
    FROM pages p WHERE key = ?1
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
    return db.rows(f"{sql} AND {where} AND p.id > ?", *first, *parameters, size=50, blob="texts")


def changed_rows(db: Database, filters: Filters, everything: bool, since: float) -> Iterator[Row]:
    """Rows of what has changed. One that is not `is_chosen` may have been, and is no longer."""
    filters = filters.checked(db)
    chosen, parameters = filters.where()
    chosen += " AND v.id NOT NULL" + " AND p.kept" * (not everything)
    sql = f"""
        SELECT {_COLUMNS}, p.kept, coalesce({chosen}, 0) AS is_chosen, r.moved_at
        FROM pages p LEFT JOIN versions v ON v.id = p.version
        LEFT JOIN revisions r ON r.page = p.id LEFT JOIN contents c ON c.version = v.id
        WHERE iif(is_chosen, max(v.since, coalesce(r.at, 0)), r.moved_at) >= ?
            AND p.site = coalesce(?, p.site) AND p.id > ?
    """
    return db.rows(sql, *parameters, since, filters.site, size=50, blob="texts")


def gone_page(row: Row) -> StoredPage:
    """All that is said of a page that an export no longer chooses."""
    place = (row["depth"], iso(row["moved_at"]), row["site"], row["run"])
    return StoredPage(
        with_hash(row["url"]), "", "", "", None, None, None, {}, *place, "", "", False, "gone"
    )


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
        fields=orjson.loads(row["fields"]) if row["fields"] else {},
        scores=orjson.loads(row["scores"]),
        fetched_at=iso(row["fetched_at"]),
        kept=bool(row["kept"]),
        state=next((s for s in ("gone", "pruned") if s in (row["outcome"], row["flaw"])), "done"),
    )


def page_at(db: Database, url: str) -> Row:
    """The row for `stored_page` of one address."""
    found = find(db, url)
    if not (row := found and page_numbered(db, found["id"])):
        raise TamisError(f"No page is stored for {url}. To see why, run: tamis why URL")
    return row


def page_numbered(db: Database, page: int) -> Row | None:
    row: Row | None = db.execute(f"{_NOW} AND p.id = ?", (page,)).fetchone()
    return row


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


class BodyReader:
    """Gives bodies with the selectors and the furniture that their texts were read by."""

    def __init__(self, db: Database) -> None:
        self._db, self._selectors = db, Focus.load(db).selectors
        self._furniture = lru_cache(1000)(partial(furniture_at, db))

    def read(self, url: str, text: str, version: int) -> StoredBody:
        from tamis.content.stored_body import StoredBody

        body = body_of(self._db, version) or Body({}, b"")
        furniture = self._furniture(host_of(url))
        return StoredBody(url, text, body.headers, body.decoded(), furniture, self._selectors)


def furniture_at(db: Database, host: str) -> Furniture:
    from tamis.content.furniture import Furniture  # It needs NumPy, which a plain export does not.

    return Furniture.unpack(db.one("SELECT furniture FROM furniture WHERE host = ?", host) or b"")
