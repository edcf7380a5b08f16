"""Sitemaps (sitemaps.org), RSS and Atom feeds: listings of addresses and when they changed."""

import html
import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from tamis.net.http import http_date

MOST_ENTRIES = 50_000

_PROLOG = rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>]*>)*+"
_ROOT = re.compile(_PROLOG + rb"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)\b", re.DOTALL)
# A scan for tags, not an XML parser: real listings are often ill-formed, and entities never expand.
_TAG = re.compile(
    r"<(/?)(?:(?!image:|video:|media:|xhtml:)\w{1,20}:)?"
    r"(url|sitemap|item|entry|loc|link|title|lastmod|updated|pubDate|date)\b([^<>]*)>"
    r"\s*+(?:<!\[CDATA\[)?([^<]*)"
)
_HREF = re.compile(r"""\bhref\s*=\s*["']([^"']*)""")
_OTHER_LINK = re.compile(r"""\brel\s*=\s*["'](?!alternate)""")
_ENTITY = re.compile(r"&#?\w{1,32};")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\bencoding\s*=\s*["']([\w.-]+)""")


class Entry(NamedTuple):
    href: str
    title: str = ""
    modified: float | None = None
    is_listing: bool = False


def is_listing(body: bytes) -> bool:
    return _ROOT.match(body[:4096]) is not None


def entries(body: bytes) -> list[Entry]:
    """The entries of an XML listing, or of a sitemap that is one address a line."""
    text = _decoded(body)
    if not (root := _ROOT.match(body[:4096])):
        lines = re.finditer(r"(?m)^[ \t]*(https?://\S+)[ \t\r]*$", text)
        return [Entry(line[1]) for line in islice(lines, MOST_ENTRIES)]
    found: list[Entry] = []
    entry = None
    # In a feed, <url> is the address of a picture.
    openers = ("url", "sitemap") if root[1] in (b"urlset", b"sitemapindex") else ("item", "entry")
    for tag in _TAG.finditer(text):
        closing, name, attributes, value = tag.groups()
        if name in openers:
            if entry and entry.href:
                found.append(entry)
            if len(found) == MOST_ENTRIES:
                break
            entry = None if closing else Entry("", is_listing=name == "sitemap")
        elif entry and not closing and name != "url":
            entry = _with_field(entry, name, attributes, value.strip().removesuffix("]]>"))
    return found


def _decoded(body: bytes) -> str:
    """Sitemaps must be UTF-8, but feeds come in the encoding that they declare."""
    if declared := _DECLARED.match(body[:200]):
        with suppress(LookupError, UnicodeError):
            if b"<?xml ".decode(encoding := declared[1].decode()) == "<?xml ":
                return body.decode(encoding, "replace")
    return body.decode("utf-8-sig", "replace")


def _with_field(entry: Entry, name: str, attributes: str, value: str) -> Entry:
    if name == "title":
        return entry._replace(title=entry.title or _unescape(value[:200]))
    if name not in ("loc", "link"):
        return entry._replace(modified=_timestamp(value))
    if entry.href or _OTHER_LINK.search(attributes):
        return entry
    href = _HREF.search(attributes)
    return entry._replace(href=_unescape(href[1] if href else value))


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text[:20_000]).strip()


def _timestamp(value: str) -> float | None:
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return http_date(value[:60])
