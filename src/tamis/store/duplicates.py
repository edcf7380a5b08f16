"""Finding the earlier page that a page repeats. Both stay stored, and one is kept.

A page is a duplicate only if it says nothing of its own, however much it shares with another.
"""

from sqlite3 import Row
from typing import NamedTuple
from urllib.parse import unquote_plus

from tamis.compression import texts_of
from tamis.content.fingerprints import Bands, resemblance
from tamis.content.furniture import revised
from tamis.content.links import Links
from tamis.content.page import Page
from tamis.net.urls import host_of, key_of, site_of
from tamis.outcomes import Flaw
from tamis.store.database import Database
from tamis.store.reader import furniture_at
from tamis.text.volatile import steady
from tamis.text.words import chunks

TERMS_RESEMBLANCE = 0.6
DIFFERING_BITS = 8
TELLING_LENGTH = 200
RIVALS_A_BAND = 4
NOTE_WORDS = 3  # What a page may add to its canonical one, such as "Redirected from".
STRAY_ANCHOR_WORDS = 8

_PAGE = """
    SELECT p.id, p.url, p.version, p.checked_at, v.title, v.canonical, v.digest, v.sketch
    FROM pages p JOIN versions v ON v.id = p.version
    WHERE p.id = ? AND p.flaw IS NULL AND p.outcome = 'stored'
"""
_FORMER = "SELECT duplicate_of FROM pages WHERE id = ?"
_WORDS = """
    SELECT texts, links, blocks, is_revised FROM contents, links LEFT JOIN outlines USING (page)
    WHERE version = ? AND page = ?
"""
_RIVALS = """
    SELECT * FROM bands WHERE band = ? UNION ALL SELECT * FROM bands WHERE band = ?
    UNION ALL SELECT * FROM bands WHERE band = ? UNION ALL SELECT * FROM bands WHERE band = ?
"""
_NAMED = """
    SELECT NULL, id, 0 FROM pages WHERE key = ?1
    UNION ALL SELECT band, NULL, 0 FROM bands WHERE band = ?1
"""


class Wording(NamedTuple):
    """All that a page says, and the page that it names as `canonical`."""

    url: str
    canonical: str | None
    title: str
    text: str
    aside: str
    links: bytes


class Duplicates:
    """An original is entered under its bands, and under the key of its canonical address."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def place(
        self, page_id: int, url: str, page: Page, fresh_since: float | None = None
    ) -> int | None:
        """Mark `page` as a duplicate and return its original, or enter it as an original.

        If the earlier page names this one as canonical, the earlier one becomes the duplicate.
        One that was last checked before `fresh_since` may be stale, so it must have the same text.
        """
        if not page.length:
            return None
        bands, keys = page.bands, page.bands.keys
        rivals = list(map(tuple, self._db.execute(_RIVALS, (*keys, key_of(url)))))
        if page.canonical and page.canonical != url:
            keys.append(named := key_of(page.canonical))
            rivals += map(tuple, self._db.execute(_NAMED, (named,)))
        likely = {
            rival
            for band, rival, hint in rivals
            if band not in (bands.even, bands.odd)
            or (hint ^ bands.hint).bit_count() <= DIFFERING_BITS
        }
        former = fresh_since and self._db.one(_FORMER, page_id)
        for rival in sorted(likely - {page_id, None}):
            other = self._db.execute(_PAGE, (rival,)).fetchone()
            since = None if rival == former else fresh_since
            if not other or not _may_repeat(page, url, other, since):
                continue
            ours = Wording(url, page.canonical, page.title, *texts_of(page.texts), page.links)
            theirs = self._wording(other)
            if theirs.canonical == url and ours.canonical != theirs.url and repeats(theirs, ours):
                self._point(page_id, "id = ?2 OR duplicate_of = ?2", rival)
            elif repeats(ours, theirs):
                page.flaw = Flaw.DUPLICATE
                return int(rival)
        # A band that is full stays so, or each page of a large site would meet every other.
        taken = [band for band, _, _ in rivals]
        self._enter(page_id, bands.hint, [key for key in keys if taken.count(key) < RIVALS_A_BAND])
        return None

    def release(self, page_id: int) -> None:
        """An original has changed or gone, so the first of its duplicates takes its place."""
        heir = self._db.one(
            "SELECT min(id) FROM pages WHERE duplicate_of = ? AND outcome = 'stored'"
            " AND flaw = 'duplicate'",
            page_id,
        )
        if heir:
            self._db.execute(
                "UPDATE pages SET flaw = NULL, duplicate_of = NULL WHERE id = ?", (heir,)
            )
            self._point(heir, "duplicate_of = ?2 AND flaw = 'duplicate'", page_id)
            row = self._db.execute(_PAGE, (heir,)).fetchone()
            bands = Bands.of(row["title"], row["sketch"], row["digest"])
            self._enter(heir, bands.hint, bands.keys)

    def _wording(self, row: Row) -> Wording:
        """As the page was read alone, since that is how a new page comes."""
        packed, links, blocks, is_revised = self._db.execute(
            _WORDS, (row["version"], row["id"])
        ).fetchone()
        texts = texts_of(packed)
        if is_revised:
            texts = revised(*texts, blocks, None, furniture_at(self._db, host_of(row["url"])))
        return Wording(row["url"], row["canonical"], row["title"], *texts, links)

    def _enter(self, page_id: int, hint: int, keys: list[int]) -> None:
        rows = [(key, page_id, hint) for key in keys]
        self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?, ?)", rows)

    def _point(self, original: int, which: str, old: int) -> None:
        sql = f"UPDATE pages SET flaw = 'duplicate', duplicate_of = ?1 WHERE {which}"
        self._db.execute(sql, (original, old))


def _may_repeat(page: Page, url: str, other: Row, fresh_since: float | None) -> bool:
    """The cheap tests. Only a pair that passes them has its whole texts compared."""
    same_title = page.title == other["title"]
    if page.digest == other["digest"]:
        return same_title or page.length >= TELLING_LENGTH
    if fresh_since is not None and other["checked_at"] < fresh_since:
        return False
    is_named = page.canonical == other["url"] or other["canonical"] == url
    return (same_title or is_named) and (
        resemblance(page.sketch, other["sketch"]) >= TERMS_RESEMBLANCE
    )


def repeats(page: Wording, original: Wording) -> bool:
    """Whether `page` says nothing that `original` does not, counters and timestamps aside.

    Another site dresses a text in its own title and furniture, so those count only within a site.
    """
    ours, theirs = _apart(page.text, original.text), _apart(original.text, page.text)
    own = set[bytes]()
    if not _is_within(ours, theirs):
        if not _is_within(theirs, ours):
            return False
        own = set(ours) - set(theirs) or set(ours)
    if site_of(page.url) == site_of(original.url):
        known = chunks(f"{original.title} {original.text} {original.aside}")
        around = {*chunks(page.title), *_apart(page.aside, original.aside)}.difference(known)
        linked = around.intersection(chunks(" ".join(Links(page.links).anchors))) if around else ()
        own |= around.difference(linked) if len(linked) < STRAY_ANCHOR_WORDS else around
    if page.canonical != original.url or any(map(_has_digit, own)):
        return not own
    return len(own.difference(chunks(unquote_plus(page.url)))) <= NOTE_WORDS


def _apart(text: str, other: str) -> list[bytes]:
    """The words of the lines that `other` lacks."""
    shared = set(other.splitlines())
    lines = [line for line in text.splitlines() if line not in shared]
    return chunks(" ".join(steady(line) if _has_digit(line.encode()) else line for line in lines))


def _has_digit(text: bytes) -> bool:
    return len(text.translate(None, b"0123456789")) < len(text)


def _is_within(words: list[bytes], others: list[bytes]) -> bool:
    """Whether `others` has all the words, in their order."""
    rest = iter(others)
    return all(word in rest for word in words)
