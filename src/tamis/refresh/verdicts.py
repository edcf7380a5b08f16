"""What an answer means for a page that is already stored. Only a good page replaces a good copy."""

import re
from enum import Enum, auto
from sqlite3 import Row

import orjson

from tamis.compression import decompress, texts_of
from tamis.content.fingerprints import resemblance
from tamis.content.links import Links
from tamis.content.page import Page
from tamis.engine.lease import Visit
from tamis.outcomes import Flaw, Outcome
from tamis.refresh.comparison import differs
from tamis.store.database import Database, as_json
from tamis.store.reader import Body, body_of

UNRELATED = 0.2
SHORT_NOTICE = 500

_OUTAGE = re.compile(
    r"(?:for|under|scheduled) maintenance|maintenance mode|(?:service|temporarily) unavailable"
    r"|database (?:connection|error)|(?:server|fatal|unexpected) error|an error (?:has )?occurred"
    r"|something went wrong|bad gateway|too many requests|access denied|just a moment|captcha"
    r"|are (?:a )?human|checking your browser|تحت الصيانة",
    re.IGNORECASE,
)
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

STORED = """
    SELECT p.id, p.url, p.depth, p.parent, p.outcome, p.flaw, p.version, p.checked_at, p.misses,
        v.headers, v.digest, v.title, l.links, l.nofollow, f.sketch
    FROM pages p JOIN versions v ON v.id = p.version JOIN links l ON l.page = p.id
    JOIN features f ON f.page = p.id WHERE p.id = ?
"""
_OTHER_WITH_TEXT = """
    SELECT 1 FROM bands b JOIN pages p ON p.id = b.page JOIN versions v ON v.id = p.version
    WHERE band = ?1 AND digest = ?1 AND p.id != ?2
"""


class Verdict(Enum):
    SAME = auto()
    CHANGED = auto()
    MISSING = auto()
    UNKNOWN = auto()


def validators(old: Row) -> list[str]:
    """The headers of a conditional request. A page that went missing must show itself whole."""
    headers = {} if old["misses"] else orjson.loads(old["headers"])
    return [
        f"{ask}: {headers[name]}"
        for name, ask in _VALIDATORS.items()
        if headers.get(name, "\n").isprintable()
    ]


def keep_validators(db: Database, old: Row, headers: dict[str, str]) -> None:
    saved = orjson.loads(old["headers"])
    fresh = saved | {name: headers[name] for name in _VALIDATORS if name in headers}
    if fresh != saved:
        db.execute("UPDATE versions SET headers = ? WHERE id = ?", (as_json(fresh), old["version"]))


def verdict_on(db: Database, old: Row, visit: Visit) -> Verdict:
    lease, result = visit
    if lease.url != old["url"] or result.outcome in (Outcome.NOT_FOUND, Outcome.REDIRECTED):
        return Verdict.MISSING
    if result.outcome is Outcome.UNCHANGED:
        return Verdict.SAME
    if not (page := result.page) or _is_outage(old, page):
        return Verdict.UNKNOWN
    if _stands_in(db, old, page):
        return Verdict.MISSING
    was_hidden = old["flaw"] == Flaw.NOINDEX
    if old["outcome"] == Outcome.GONE or (page.flaw is Flaw.NOINDEX) != was_hidden:
        return Verdict.CHANGED
    same_links = Links(page.links).keys.tobytes() == Links(old["links"]).keys.tobytes()
    same_text = page.digest == old["digest"] and page.title == old["title"]
    if same_links and same_text and page.nofollow == old["nofollow"]:
        return Verdict.SAME
    response = result.response
    body = Body(response.headers, decompress(response.body) if result.compressed else response.body)
    before = body_of(db, old["version"])
    return Verdict.CHANGED if not before or differs(before, body, lease.url) else Verdict.SAME


def _is_outage(old: Row, page: Page) -> bool:
    """An error page that answers 200. It tells nothing of the page that it covers."""
    if page.length > SHORT_NOTICE or page.is_notice:
        return False
    says_so = _OUTAGE.search(f"{page.title} {texts_of(page.texts)[0]}")
    return bool(says_so) and _is_unrelated(old, page)


def _stands_in(db: Database, old: Row, page: Page) -> bool:
    """A soft 404: a notice, a blank, or some other page of the collection in this one's place."""
    if page.digest == old["digest"]:
        return False
    if page.is_notice and old["flaw"] != Flaw.SOFT_404:
        return True
    is_other = db.one(_OTHER_WITH_TEXT, page.digest, old["id"])
    return bool(is_other or not page.length) and _is_unrelated(old, page)


def _is_unrelated(old: Row, page: Page) -> bool:
    """A page of bare numbers has no sketch."""
    return not old["sketch"] or resemblance(page.sketch, old["sketch"]) < UNRELATED
