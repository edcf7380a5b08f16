"""What refreshes have found, and how a page differs from its version before."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from sqlite3 import Row

from tamis.compression import texts_of
from tamis.net.content_encoding import UnreadableError
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.reader import Body, body_of, page_at
from tamis.times import When, iso, moment

_SENTENCE_END = re.compile(r"(?<=[.!?؟]) +|(?<=[。！？])|\n")


@dataclass(frozen=True)
class Change:
    """`change` is changed, new or gone."""

    url: str
    change: str
    at: str
    title: str
    run: int


def changes(folder: Path, since: When | None, run: int | None) -> Iterator[Change]:
    sql = """
        SELECT c.id, p.url, c.change, c.at, v.title, c.run
        FROM checks c JOIN pages p ON p.id = c.page JOIN versions v ON v.id = p.version
        WHERE c.change NOT NULL AND c.at >= ? AND c.run = coalesce(?, c.run) AND c.id > ?
    """
    after = 0 if since is None else moment(since)
    with database.reading(folder) as db:
        for _, url, change, at, title, in_run in db.rows(sql, after, run):
            yield Change(url, change, iso(at), title, in_run)


def diff(folder: Path, url: str) -> str:
    """Empty if there is no earlier version."""
    sql = """
        SELECT id, fetched_at, title, texts FROM versions v JOIN contents c ON c.version = v.id
        WHERE page = ? ORDER BY id DESC LIMIT 2
    """
    with database.reading(folder) as db:
        page = page_at(db, url)
        versions = db.execute(sql, (page["id"],)).fetchall()[::-1]
        if len(versions) < 2:
            return ""
        bodies = [body_of(db, each["id"]) for each in versions]
        focus = Focus.load(db)
    (old_text, old_links), (new_text, new_links) = map(
        partial(_read, focus, page["url"]), versions, bodies
    )
    old = _lines(versions[0]["title"], old_text, old_links - new_links)
    new = _lines(versions[1]["title"], new_text, new_links - old_links)
    before, after = (iso(each["fetched_at"]) for each in versions)
    return "\n".join(difflib.unified_diff(old, new, before, after, lineterm=""))


def _lines(title: str, text: str, links: set[str]) -> list[str]:
    """A sentence to a line, so that one word stands out in a long paragraph."""
    sentences = filter(None, _SENTENCE_END.split(text))
    return [title, *sentences, *(f"link: {link}" for link in sorted(links))]


def _read(focus: Focus, url: str, version: Row, body: Body | None) -> tuple[str, set[str]]:
    """A version's text and links, read anew: the stored texts may have lost different furniture."""
    # Listing changes needs no parser, so only a diff imports one.
    from tamis.content.formats import read
    from tamis.content.links import Links

    with suppress(UnreadableError):
        if body:
            document = read(body.decoded(), url, body.headers, selectors=focus.selectors)
            return document.text, set(Links(document.links).urls)
    return texts_of(version["texts"])[0], set()
