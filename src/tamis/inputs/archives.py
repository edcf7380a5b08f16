"""The files that hold many documents: WARC and JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from io import BufferedIOBase
from typing import TYPE_CHECKING, Any

import orjson

from tamis.errors import UsageError
from tamis.inputs.items import Item
from tamis.net.content_encoding import LARGEST_DOCUMENT
from tamis.net.http import Response
from tamis.net.media_types import may_be_document
from tamis.net.urls import LONGEST_URL, normalize
from tamis.outcomes import Outcome
from tamis.times import moment

if TYPE_CHECKING:
    from fastwarc.warc import WarcRecord

LARGEST_HEADERS = 64 * 1024

_FILE_ADDRESS = re.compile(r"file:///[\w%/.~:#+,=@-]*", re.ASCII)


def warc_items(file: Any, source: Item) -> Iterator[Item]:
    from fastwarc.warc import ArchiveIterator

    for record in ArchiveIterator(file, parse_http=False):
        field = record.headers.get
        url = _address((field("WARC-Target-URI") or "").strip("<>"))  # WARC 1.0 has the brackets.
        if field("Content-Length") is None:
            yield source.failed(Outcome.CUT_SHORT)
        elif url and field("WARC-Type") in ("response", "resource", "conversion"):
            item = Item(url, url, _moment(field("WARC-Date"), source.captured_at))
            yield _warc_item(record, item).within_limit()


def _warc_item(record: "WarcRecord", item: Item) -> Item:
    if record.content_length > LARGEST_DOCUMENT + LARGEST_HEADERS:
        return item.failed(Outcome.TOO_LARGE)
    item.body = record.reader.read(record.content_length)
    if len(item.body) < record.content_length or "WARC-Truncated" in record.headers:
        return item.failed(Outcome.CUT_SHORT)
    item.headers = {"content-type": record.headers.get("Content-Type") or ""}
    if record.is_http:
        try:
            record.set_bytes_content(item.body)
            record.parse_http(max_header_len=LARGEST_HEADERS)
            item.body = record.reader.read(LARGEST_DOCUMENT + 1)
        except OSError as error:
            return item.failed(Outcome.UNREADABLE, str(error))
        status = record.http_headers.status_code or 0
        outcome = Outcome.CUT_SHORT if status == 206 else Response(status).outcome
        if outcome is not Outcome.STORED:
            return item.failed(outcome, f"HTTP {status}")
        item.headers = _without_cookies(record.http_headers.items())
    return item if may_be_document(item.headers) else item.failed(Outcome.NOT_A_DOCUMENT)


def _without_cookies(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in ((name.lower(), value) for name, value in pairs):
        if "cookie" not in name:
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def json_items(file: BufferedIOBase, source: Item) -> Iterator[Item]:
    for number, line in enumerate(iter(lambda: file.readline(2 * LARGEST_DOCUMENT), b""), 1):
        item = Item(f"{source.name}#{number}", f"{source.url}#{number}", source.captured_at)
        if len(line) == 2 * LARGEST_DOCUMENT:
            while line and not line.endswith(b"\n"):
                line = file.readline(LARGEST_DOCUMENT)
            yield item.failed(Outcome.TOO_LARGE)
        elif line := line.removeprefix(b"\xef\xbb\xbf").strip():
            yield _json_item(line, item).within_limit()


def _json_item(line: bytes, item: Item) -> Item:
    """A title and a text become a page of HTML, so that both are read and stored like any other."""
    try:
        row = {name: value for name, value in orjson.loads(line).items() if isinstance(value, str)}
    except (orjson.JSONDecodeError, AttributeError):
        return item.failed(Outcome.UNREADABLE, "not a JSON object")
    if not (row.get("html") or "text" in row):
        return item.failed(Outcome.NOT_A_DOCUMENT, "no field named text or html")
    title = f"<title>{escape(row['title'])}</title>" if row.get("title") else ""
    item.body = (title + (row.get("html") or f"<pre>{escape(row['text'])}</pre>")).encode()
    item.headers = {"content-type": "text/html; charset=utf-8"}
    item.name, item.url = row.get("url") or item.name, _address(row.get("url", "")) or item.url
    item.captured_at = _moment(row.get("fetched_at"), item.captured_at)
    return item


def _address(given: str) -> str | None:
    """`file:` addresses come back in Tamis's own exports."""
    if len(given) > LONGEST_URL:
        return None
    return given if _FILE_ADDRESS.fullmatch(given) else normalize(given)


def _moment(given: object, default: float) -> float:
    with suppress(UsageError):
        if isinstance(given, str) and 0 <= (at := moment(given)) < 2**37:
            return at
    return default
