"""Sitemaps (sitemaps.org), RSS and Atom feeds: listings of addresses and when they changed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

from tamis.net import lenient_xml
from tamis.net.http import http_date
from tamis.net.lenient_xml import as_utf8, unescape
from tamis.net.urls import LONGEST_URL

MOST_ENTRIES = 50_000
MOST_ELEMENTS = 2_000_000
DEEPEST = 200_000
LONGEST_BASE = 1024
HEAD_BYTES = 8192

_PROLOG = rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(rb"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)(?=[\s/>])")
_OPENING = re.compile(_PROLOG + b"(?=" + _ROOT.pattern + b")", re.DOTALL)
_LINE = re.compile(rb"(?m)^[ \t]*(https?://\S+)[ \t\r]*$")
_MEDIA = ("image", "video", "media", "xhtml")
# What each element tells of its entry. The one nearest to the entry wins, then the lowest rank.
_FIELDS = {
    "loc": ("href", 0),
    "link": ("href", 0),
    "guid": ("href", 1),
    "id": ("href", 1),
    "title": ("title", 0),
    "lastmod": ("modified", 0),
    "updated": ("modified", 0),
    "pubDate": ("modified", 1),
    "published": ("modified", 1),
    "date": ("modified", 1),
}


class Entry(NamedTuple):
    href: str
    title: str = ""
    modified: float | None = None
    is_listing: bool = False


def is_listing(body: bytes) -> bool:
    head = body[:HEAD_BYTES]
    return _OPENING.match(as_utf8(head) if b"\0" in head[:4] else head) is not None


def entries(body: bytes) -> list[Entry]:
    """The entries of an XML listing, or of a sitemap that is one address a line."""
    head = as_utf8(body[:HEAD_BYTES])
    opening = _OPENING.match(head)  # Without one, a script's warnings may stand before the root.
    if not (root := _ROOT.search(head, opening.end() if opening else 0)):
        return [
            Entry(line[1].decode()) for line in islice(_LINE.finditer(as_utf8(body)), MOST_ENTRIES)
        ]
    # In a feed, <url> is the address of a picture.
    is_sitemap = root[1] in (b"urlset", b"sitemapindex")
    reader = _EntryReader(("url", "sitemap") if is_sitemap else ("item", "entry"))
    with suppress(_LimitError):
        lenient_xml.parse(body, root.start(), reader)
    return reader.found


class _LimitError(Exception):
    """The rest of a listing is not read."""


class _EntryReader:
    """Gathers entries from a parser's events. Each open element has a name and an `xml:base`."""

    def __init__(self, openers: tuple[str, str]) -> None:
        self.found: list[Entry] = []
        self._openers, self._elements = openers, 0
        self._open = [("", "")]
        self._entry_depth = self._field_depth = 0
        self._fields: dict[str, tuple[tuple[int, int], str]] = {}
        self._text = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        if self._elements > MOST_ELEMENTS or len(self._open) > DEEPEST:
            raise _LimitError
        prefix, _, local = name.rpartition(":")
        if local in self._openers and prefix not in _MEDIA:
            self._close(self._entry_depth or len(self._open))  # The last may have been left open.
            self._entry_depth = len(self._open)
        base = self._open[-1][1]
        if "xml:base" in attributes:
            base = _resolved(base, unescape(attributes["xml:base"]))[:LONGEST_BASE]
        self._open.append((name, base))
        if local not in _FIELDS or not self._entry_depth or prefix in _MEDIA:
            return
        is_other = attributes.get("rel", "alternate") != "alternate"
        if is_other or attributes.get("isPermaLink", "").lower() == "false":
            return
        if "href" in attributes:
            self._take(local, unescape(attributes["href"][: 2 * LONGEST_URL]))
        elif not self._field_depth:
            self._field_depth, self._text = len(self._open) - 1, ""

    def end(self, name: str) -> None:
        """It also closes the few elements inside it that were left open."""
        for depth in range(len(self._open) - 1, max(0, len(self._open) - 64), -1):
            if self._open[depth][0] == name:
                return self._close(depth)
        return None

    def text(self, text: str) -> None:
        if self._field_depth and len(self._text) < 2 * LONGEST_URL:
            self._text += text[: 2 * LONGEST_URL]

    def _close(self, depth: int) -> None:
        if self._field_depth >= depth:
            del self._open[self._field_depth + 1 :]
            self._take(self._open[-1][0].rpartition(":")[2], unescape(self._text))
            self._field_depth = 0
        if self._entry_depth >= depth:
            self._add_entry(self._open[self._entry_depth][0].endswith("sitemap"))
        del self._open[depth:]

    def _take(self, element: str, value: str) -> None:
        field, rank = _FIELDS[element]
        if not (value := value.strip()):
            return
        if field == "href":
            if rank and not value.startswith(("http://", "https://", "/")):
                return
            value = _resolved(self._open[-1][1], value)
        order = (len(self._open), rank)
        if field not in self._fields or order < self._fields[field][0]:
            self._fields[field] = order, value

    def _add_entry(self, is_listing: bool) -> None:
        values = {field: value for field, (_, value) in self._fields.items()}
        self._fields, self._entry_depth = {}, 0
        if "href" in values:
            modified = _timestamp(values["modified"]) if "modified" in values else None
            self.found.append(
                Entry(values["href"], values.get("title", "")[:200], modified, is_listing)
            )
        if len(self.found) == MOST_ENTRIES:
            raise _LimitError


def _resolved(base: str, href: str) -> str:
    try:
        return urljoin(base, href)
    except ValueError:
        return href


def _timestamp(value: str) -> float | None:
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        return http_date(value[:60])
