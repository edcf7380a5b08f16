"""What an answer means for a page that is already stored. Only a good page replaces a good copy."""

import re
from enum import Enum, auto
from functools import partial
from sqlite3 import Row

import orjson

from tamis.compression import texts_of
from tamis.content.fingerprints import Fingerprint
from tamis.content.links import Links
from tamis.content.page import Page
from tamis.content.placeholders import SHORT_NOTICE
from tamis.engine.lease import Visit
from tamis.net.urls import key_of
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.refresh.detection.comparer import Comparer
from tamis.refresh.detection.comparison import shared_lines
from tamis.refresh.detection.counters import Counters
from tamis.store.database import Database
from tamis.store.reader import body_of

SIBLINGS = 3  # On each side of a page, in the order of the crawl.
MENU_LINKS = 10
REMEMBERED_SITES = 2000

_OUTAGE = re.compile(
    r"(?:for|under|scheduled) maintenance|maintenance mode|(?:service|temporarily) unavailable"
    r"|database (?:connection|error)|(?:server|fatal|unexpected) error|an error (?:has )?occurred"
    r"|something went wrong|bad gateway|too many requests|access denied|just a moment|captcha"
    r"|are (?:a )?human|checking your browser|تحت الصيانة",
    re.IGNORECASE,
)
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

STORED = """
    SELECT p.id, p.url, p.site, p.depth, p.parent, p.outcome, p.flaw, p.version, p.checked_at,
        p.misses, v.headers, v.digest, v.fetched_at, v.conditional, l.links, l.nofollow, v.sketch,
        v.size
    FROM pages p JOIN versions v ON v.id = p.version JOIN links l ON l.page = p.id
    WHERE p.id = ?
"""
_OTHER_WITH_TEXT = """
    SELECT 1 FROM bands b JOIN pages p ON p.id = b.page JOIN versions v ON v.id = p.version
    WHERE band = ?1 AND digest = ?1 AND p.id != ?2
"""
_SIBLINGS = """
    SELECT * FROM (SELECT url, version FROM pages WHERE id > ?1 AND {0} ORDER BY id LIMIT ?3)
    UNION ALL
    SELECT * FROM (SELECT url, version FROM pages WHERE id < ?1 AND {0} ORDER BY id DESC LIMIT ?3)
""".format("site = ?2 AND outcome = 'stored' AND flaw IS NULL")


class Verdict(Enum):
    SAME = auto()  # The very bytes that are stored.
    TOUCHED = auto()  # Other bytes, with the same content of its own.
    TICKED = auto()  # Touched, if the rest of the round shows its new numbers to be counters.
    CHANGED = auto()
    MISSING = auto()
    UNKNOWN = auto()


def fingerprint_of(old: Row) -> Fingerprint:
    return Fingerprint(old["digest"], old["sketch"])


def validators(old: Row) -> list[str]:
    """The headers of a conditional request. A page that went missing must show itself whole."""
    headers = orjson.loads(old["headers"]) if old["conditional"] and not old["misses"] else {}
    return [
        f"{ask}: {headers[name]}"
        for name, ask in _VALIDATORS.items()
        if headers.get(name, "\n").isprintable()
    ]


def with_validators(old: Row, headers: dict[str, str]) -> dict[str, str]:
    """The stored headers, with the validators of a later answer for the same bytes."""
    saved: dict[str, str] = orjson.loads(old["headers"])
    return saved | {name: headers[name] for name in _VALIDATORS if name in headers}


class Judge:
    """It remembers each site's furniture for the round, as it was before the round changed it."""

    def __init__(self, db: Database, comparer: Comparer, counters: Counters) -> None:
        self._db, self._comparer, self._counters = db, comparer, counters
        self._furniture: dict[str, set[str]] = {}

    def verdict(self, old: Row, visit: Visit, is_last_word: bool) -> Verdict:
        lease, result, _ = visit
        if result.outcome in (*DEFERRED, Outcome.REFUSED, Outcome.TOO_MANY_REDIRECTS):
            return Verdict.UNKNOWN
        if lease.url != old["url"] or result.outcome is Outcome.REDIRECTED:
            return Verdict.MISSING if self._has_moved(old, visit) else Verdict.UNKNOWN
        if result.outcome is Outcome.NOT_FOUND:
            return Verdict.MISSING
        if result.outcome is Outcome.UNCHANGED:
            self._counters.note(old, [])
            return Verdict.SAME
        if not (page := result.page) or _is_outage(old, page):
            return Verdict.UNKNOWN
        if self._stands_in(old, page):
            return Verdict.MISSING
        was_hidden = old["flaw"] == Flaw.NOINDEX
        if old["outcome"] == Outcome.GONE or (page.flaw is Flaw.NOINDEX) != was_hidden:
            return Verdict.CHANGED
        return self._compare(old, visit, is_last_word)

    def _compare(self, old: Row, visit: Visit, is_last_word: bool) -> Verdict:
        result, counters = visit.result, self._counters
        if result.page and result.page.nofollow != old["nofollow"]:
            return Verdict.CHANGED
        difference = self._comparer.difference(old, result)
        is_change = partial(difference.is_change, partial(self._furniture_of, old))
        if is_change(lambda _: True):
            return Verdict.CHANGED
        counters.note(old, difference.ticks)
        if not is_change(partial(counters.is_known, old)):
            return Verdict.SAME if difference.is_identical else Verdict.TOUCHED
        if is_change(partial(counters.counts if is_last_word else counters.may_count, old)):
            return Verdict.CHANGED
        return Verdict.TOUCHED if is_last_word else Verdict.TICKED

    def _furniture_of(self, old: Row) -> set[str]:
        if old["site"] not in self._furniture:
            if len(self._furniture) >= REMEMBERED_SITES:
                del self._furniture[next(iter(self._furniture))]
            rows = self._db.execute(_SIBLINGS, (old["id"], old["site"], SIBLINGS)).fetchall()
            bodies = ((body_of(self._db, version), url) for url, version in rows)
            self._furniture[old["site"]] = shared_lines((b, url) for b, url in bodies if b)
        return self._furniture[old["site"]]

    def _has_moved(self, old: Row, visit: Visit) -> bool:
        """A temporary redirect to a page that is neither this one nor a kept one is a detour."""
        lease, result, _ = visit
        if not lease.is_diverted or result.outcome is Outcome.NOT_FOUND:
            return True
        if page := result.page:
            return page.is_notice or fingerprint_of(old).is_related(page.fingerprint)
        sql = "SELECT 1 FROM pages WHERE key = ? AND version AND flaw IS NOT ?"
        return bool(self._db.one(sql, key_of(result.detail), Flaw.BARRIER))

    def _stands_in(self, old: Row, page: Page) -> bool:
        """A soft 404: a notice, a blank, or another stored page in this one's place."""
        if page.digest == old["digest"]:
            return False
        if page.is_notice and old["flaw"] != Flaw.SOFT_404:
            return True
        is_other = self._db.one(_OTHER_WITH_TEXT, page.digest, old["id"])
        is_related = fingerprint_of(old).is_related(page.fingerprint)
        return bool(is_other or not page.length) and not is_related


def _is_outage(old: Row, page: Page) -> bool:
    """A short page in the place of an unrelated one, which hides itself, tells of an error, or
    lacks even the site's menu."""
    if page.length > SHORT_NOTICE or page.is_notice or old["flaw"] == page.flaw is not None:
        return False
    is_bare = len(Links(page.links)) <= 1 and len(Links(old["links"])) >= MENU_LINKS
    says_so = (
        (is_bare and page.length)
        or page.flaw is Flaw.NOINDEX
        or _OUTAGE.search(f"{page.title} {texts_of(page.texts)[0]}")
    )
    return bool(says_so) and not fingerprint_of(old).is_related(page.fingerprint)
