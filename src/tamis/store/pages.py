"""Writing pages. A page, its links and its done mark go in one transaction of the run."""

from dataclasses import dataclass
from sqlite3 import Row
from typing import NamedTuple

from tamis.content import READER
from tamis.content.page import Page
from tamis.net.robots import CACHE_SECONDS
from tamis.net.urls import host_of, key_of, site_of
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.store.bodies import log_for_index, log_revisions
from tamis.store.database import Database, as_json
from tamis.store.duplicates import Duplicates


class Origin(NamedTuple):
    """How the crawl came to an address. `chosen_for` holds the parts of its link's score."""

    depth: int = 0
    parent: int | None = None
    chosen_for: bytes | None = None


class Label(NamedTuple):
    topic: str | None = None
    score: float | None = None
    scores: str = "{}"
    model: str | None = None
    on_topic: bool = True


@dataclass(slots=True)
class Copy:
    """A page's body and headers as they came, and what was read from them.

    One that `is_conditional` can be checked by its validators: it is all in these bytes.
    """

    url: str
    fetched_at: float
    headers: dict[str, str]
    body: bytes
    compressed: bool
    size: int
    page: Page
    is_conditional: bool = True


_NO_PAGE = (Flaw.SOFT_404, Flaw.BARRIER, Flaw.FORWARDS)
_IDS = "SELECT (SELECT id FROM pages WHERE key = ?), (SELECT max(id) FROM pages)"
_READ = """
    title, meta_title, description, keywords, canonical, digest, sketch, form_count, date, author,
    lang_share, is_index, opt_out, reader
"""
_VERSION = f"""
    INSERT INTO versions (page, fetched_at, since, size, headers, compressed, conditional, {_READ})
    VALUES (?1, ?2, ?2{", ?" * 18})
"""
_REREAD = f"UPDATE versions SET ({_READ}) = (?{', ?' * 13}) WHERE id = ?"
_WITHDRAW = """
    UPDATE pages SET (outcome, version, lang, flaw, duplicate_of, topic, score, scores, model)
        = (?, NULL, NULL, NULL, NULL, NULL, NULL, '{}', NULL)
    WHERE id = ?
"""
_STORE = """
    INSERT INTO pages (id, key, url, site, run, depth, parent, chosen_for, outcome, checked_at,
        version, lang, in_language, flaw, duplicate_of, topic, score, scores, model, on_topic)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'stored', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET
        outcome = 'stored', detail = '', retry_at = NULL, misses = 0, failures = 0,
        (checked_at, version, lang, in_language, flaw, duplicate_of) = (excluded.checked_at,
            excluded.version, excluded.lang, excluded.in_language, excluded.flaw,
            excluded.duplicate_of),
        (topic, score, scores, model, on_topic) = (excluded.topic, excluded.score,
            excluded.scores, excluded.model, excluded.on_topic)
"""
_NOTE = """
    INSERT INTO pages (id, key, url, site, run, depth, parent, chosen_for, outcome, detail,
        retry_at, checked_at)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET
        retry_at = iif(version AND retry_at IS NULL, NULL, excluded.retry_at),
        outcome = iif(version, outcome, excluded.outcome),
        detail = iif(version, detail, excluded.detail),
        checked_at = iif(version, checked_at, excluded.checked_at)
"""


class PageWriter:
    """Pages that were last checked before `fresh_since` are taken to be possibly stale."""

    def __init__(self, db: Database, run: int, fresh_since: float | None = None) -> None:
        self._db, self.run, self._fresh_since = db, run, fresh_since
        self.duplicates = Duplicates(db)

    def note(self, url: str, origin: Origin, outcome: Outcome, detail: str, now: float) -> int:
        """Record an address that gave no page. A page that it gave before stays as it is."""
        retry_at = {Outcome.ROBOTS: now + CACHE_SECONDS}.get(outcome)
        page_id, _ = self._identify(key := key_of(url))
        values = (outcome, detail, now if outcome in DEFERRED else retry_at, now)
        self._db.execute(_NOTE, (page_id, key, url, site_of(url), self.run, *origin, *values))
        return page_id

    def store(
        self, copy: Copy, origin: Origin, label: Label, in_language: bool, veto: Flaw | None = None
    ) -> int:
        """Store a page, or a new version of one. This may mark `copy.page` as a duplicate."""
        db, page = self._db, copy.page
        page_id, is_known = self._identify(key := key_of(copy.url))
        fresh_since = self._fresh_since if is_known else None
        if is_known and (
            veto or page.flaw or fresh_since is None
        ):  # Else its twins are fetched again.
            self.duplicates.release(page_id)
        original = (
            None
            if veto or page.flaw
            else self.duplicates.place(page_id, copy.url, page, fresh_since)
        )
        fetch = (copy.fetched_at, copy.size, as_json(copy.headers), copy.compressed)
        values = (page_id, *fetch, copy.is_conditional, *_read_from(page))
        version = db.execute(_VERSION, values).lastrowid
        contents = (version, page.texts, copy.body, page.facts.meta)
        db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", contents)
        state = (copy.fetched_at, version, page.lang, in_language, veto or page.flaw, original)
        db.execute(
            _STORE, (page_id, key, copy.url, site_of(copy.url), self.run, *origin, *state, *label)
        )
        self._save_derived(page_id, version, copy.url, page)
        return page_id

    def rewrite(self, stored: Row, page: Page, in_language: bool, veto: Flaw | None) -> None:
        """Put what a newer reader makes of a version's body in the place of the old reading.

        `stored` has the page's `id`, `url` and `outcome`, the `version`, the `current` one, and
        its `opt_out`, which may have come from robots.txt.
        """
        db, page_id, version = self._db, stored["id"], stored["version"]
        page.facts = page.facts._replace(opt_out=page.facts.opt_out or bool(stored["opt_out"]))
        db.execute(_REREAD, (*_read_from(page), version))
        sql = "UPDATE contents SET texts = ?, meta = ? WHERE version = ?"
        db.execute(sql, (page.texts, page.facts.meta, version))
        db.execute("DELETE FROM forms WHERE version = ?", (version,))
        if version != stored["current"]:
            return
        is_placed = not (veto or page.flaw) and stored["outcome"] == Outcome.STORED
        original = self.duplicates.place(page_id, stored["url"], page) if is_placed else None
        db.execute(
            "UPDATE pages SET (lang, in_language, flaw, duplicate_of) = (?, ?, ?, ?) WHERE id = ?",
            (page.lang, in_language, veto or page.flaw, original, page_id),
        )
        self._save_derived(page_id, version, stored["url"], page)
        log_for_index(db, [page_id])
        log_revisions(db, [page_id])  # Even with the same text, its Markdown may differ.

    def supersede(self, page_id: int, old_version: int) -> None:
        """Drop a version that the page's current one says the same as, and take over its date."""
        self._db.execute(
            "UPDATE versions SET since = (SELECT since FROM versions WHERE id = ?)"
            " WHERE id = (SELECT version FROM pages WHERE id = ?)",
            (old_version, page_id),
        )
        self._delete_version(old_version)

    def withdraw(self, url: str) -> None:
        """Take back a wall's answer that was recorded as the first thing that an address gave."""
        db = self._db
        page_id, _ = self._identify(key_of(url))
        versions = db.execute("SELECT id FROM versions WHERE page = ?", (page_id,)).fetchall()
        if len(versions) > 1:
            return
        db.execute(_WITHDRAW, (Outcome.WALL, page_id))
        for table in ("features", "outlines", "links", "backlog", "checks"):
            db.execute(f"DELETE FROM {table} WHERE page = ?", (page_id,))
        for (version,) in versions:
            self._delete_version(version)
        self.duplicates.release(page_id)

    def save_links(self, page_id: int, links: bytes, nofollow: bool = False) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO links VALUES (?, ?, ?)", (page_id, nofollow, links)
        )

    def _save_derived(self, page_id: int, version: int | None, url: str, page: Page) -> None:
        db = self._db
        db.execute(
            "INSERT OR REPLACE INTO features VALUES (?, ?, ?)", (page_id, page.evidence, page.bag)
        )
        outline = (
            page_id,
            host_of(url),
            page.digest,
            b"" if page.flaw in _NO_PAGE else page.blocks,
        )
        db.execute("INSERT OR REPLACE INTO outlines VALUES (?, ?, ?, 0, ?)", outline)
        if page.forms is not None:
            db.execute("INSERT INTO forms VALUES (?, ?)", (version, as_json(page.forms)))
        self.save_links(page_id, page.links, page.nofollow)

    def _delete_version(self, version: int) -> None:
        self._db.execute("DELETE FROM versions WHERE id = ?", (version,))
        for table in ("contents", "forms", "past_labels", "rulings"):
            self._db.execute(f"DELETE FROM {table} WHERE version = ?", (version,))

    def _identify(self, key: int) -> tuple[int, bool]:
        """The id of an address, or else the next free one, and whether it was known."""
        known, last = self._db.execute(_IDS, (key,)).fetchone()
        return known or (last or 0) + 1, bool(known)


def _read_from(page: Page) -> tuple[object, ...]:
    """The values of `_READ`."""
    described = (page.title, page.meta_title, page.description, page.keywords, page.canonical)
    return *described, page.digest, page.sketch, page.form_count, *page.facts[:-1], READER
