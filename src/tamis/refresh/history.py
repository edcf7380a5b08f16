"""What refreshes have found, and how two versions of a page differ."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tamis.compression import texts_of
from tamis.errors import UsageError
from tamis.net.content_encoding import UnreadableError
from tamis.store import database
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.reader import body_of, page_at
from tamis.times import When, iso, moment

_SENTENCE_END = re.compile(r"(?<=[.!?؟]) +|(?<=[。！？])|\n")


_CHANGES = """
    SELECT c.id, p.url, c.change, c.at, v.title, c.run,
        (SELECT count(*) FROM versions WHERE page = p.id AND id <= v.id)
    FROM checks c JOIN pages p ON p.id = c.page JOIN versions v ON v.id = coalesce(
        (SELECT max(id) FROM versions WHERE page = p.id AND since <= c.at), p.version)
    WHERE c.change NOT NULL AND c.at >= ? AND c.run = coalesce(?, c.run) AND c.id > ?
"""
_VERSIONS = "SELECT id, since, title FROM versions WHERE page = ? ORDER BY id"


@dataclass(frozen=True)
class Change:
    """`change` is changed, new or gone. `title` and `version` are the page's at that time."""

    url: str
    change: str
    at: str
    title: str
    run: int
    version: int


@dataclass(frozen=True)
class PageVersion:
    """A page's versions count from 1, oldest first. `since` is when it first had this content."""

    version: int
    since: str
    title: str


def changes(folder: Path, since: When | None, run: int | None) -> Iterator[Change]:
    after = 0 if since is None else moment(since)
    with database.reading(folder) as db:
        for _, url, change, at, title, in_run, version in db.rows(_CHANGES, after, run):
            yield Change(url, change, iso(at), title, in_run, version)


def versions(folder: Path, url: str) -> list[PageVersion]:
    with database.reading(folder) as db:
        rows = db.execute(_VERSIONS, (page_at(db, url)["id"],))
        return [PageVersion(n, iso(since), title) for n, (_, since, title) in enumerate(rows, 1)]


def diff(folder: Path, url: str, old: int | None = None, new: int | None = None) -> str:
    """By default `new` is the latest version, and `old` the one before `new`, if there is one."""
    with database.reading(folder) as db:
        page, focus = page_at(db, url), Focus.load(db)
        stored = db.execute(_VERSIONS, (page["id"],)).fetchall()
        if wrong := [n for n in (old, new) if n is not None and not 1 <= n <= len(stored)]:
            raise UsageError(f"This page has no version {wrong[0]}. Its last is {len(stored)}.")
        new = new or len(stored)
        if (old := old or max(new - 1, 1)) == new:
            return ""
        before, after = stored[old - 1], stored[new - 1]
        old_text, old_links = _read(db, focus, page["url"], before["id"])
        new_text, new_links = _read(db, focus, page["url"], after["id"])
    lines = difflib.unified_diff(
        _lines(before["title"], old_text, old_links - new_links),
        _lines(after["title"], new_text, new_links - old_links),
        iso(before["since"]),
        iso(after["since"]),
        lineterm="",
    )
    return "\n".join(lines)


def _lines(title: str, text: str, links: set[str]) -> list[str]:
    """A sentence to a line, so that one word stands out in a long paragraph."""
    sentences = filter(None, _SENTENCE_END.split(text))
    return [title, *sentences, *(f"link: {link}" for link in sorted(links))]


def _read(db: Database, focus: Focus, url: str, version: int) -> tuple[str, set[str]]:
    """A version's text and links, read anew: the stored texts may have lost different furniture."""
    # Listing changes needs no parser, so only a diff imports one.
    from tamis.content.formats import read
    from tamis.content.links import Links

    with suppress(UnreadableError):
        if body := body_of(db, version):
            document = read(body.decoded(), url, body.headers, selectors=focus.selectors)
            return document.text, set(Links(document.links).urls)
    return texts_of(db.one("SELECT texts FROM contents WHERE version = ?", version))[0], set()
