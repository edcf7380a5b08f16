"""The files that hold many documents: WARC, ARC, WACZ and JSON Lines."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from html import escape
from io import BufferedIOBase
from typing import TYPE_CHECKING, Any

import orjson

from tamis.errors import UsageError
from tamis.inputs.captures import LARGEST_CAPTURE, captured_resource, captured_response
from tamis.inputs.items import Item
from tamis.net.content_encoding import GZIP_MAGIC, LARGEST_DOCUMENT
from tamis.net.urls import LONGEST_URL, normalize
from tamis.outcomes import Outcome
from tamis.times import moment

if TYPE_CHECKING:
    from fastwarc.warc import WarcRecord

WARC_MAGIC, ARC_MAGIC = b"WARC/", b"filedesc://"
# The last two are for a damaged name in a ZIP file, and for a version of ZIP that is unknown.
BROKEN_FILE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, UnicodeError, NotImplementedError)

_FILE_ADDRESS = re.compile(r"file:///[\w%/.~:#+,=@-]*", re.ASCII)
_PAGE_RECORDS = ("response", "resource", "conversion", "revisit")
# An address, which may hold spaces, an IP address, a date, a media type, and last a length.
_ARC_RECORD = re.compile(r"(?>(\w+:.+?) \S+ (\d{8})(\d{4,6})\d* )(\S*)(?: .*)? (\d{1,15})\s*")


def web_archive_items(file: Any, source: Item) -> Iterator[Item]:
    """WARC or ARC, by its first bytes, since either is found under the other's suffix."""
    start = file.peek(1024)[:1024]
    if start.startswith(ARC_MAGIC):
        return _arc_items(file, source)
    if start and WARC_MAGIC not in start and not start.startswith(GZIP_MAGIC):
        raise OSError("it is neither WARC nor ARC")
    return _warc_items(file, source)


def _warc_items(file: Any, source: Item) -> Iterator[Item]:
    from fastwarc.warc import ArchiveIterator

    for record in ArchiveIterator(file, parse_http=False, quirks_mode=True):
        field = record.headers.get
        url = _address((field("WARC-Target-URI") or "").strip("<>"))  # WARC 1.0 has the brackets.
        if field("Content-Length") is None:
            yield source.failed(Outcome.CUT_SHORT)
        elif url and field("WARC-Type") in _PAGE_RECORDS:
            item = Item(url, url, _moment(field("WARC-Date"), source.captured_at))
            yield _warc_item(record, item)


def _warc_item(record: WarcRecord, item: Item) -> Item:
    if record.headers.get("WARC-Type") == "revisit":
        return item.failed(Outcome.UNCHANGED, "a revisit, which has no body of its own")
    if record.content_length > LARGEST_CAPTURE:
        return item.failed(Outcome.TOO_LARGE)
    block = record.reader.read(record.content_length)
    is_part = "WARC-Truncated" in record.headers or "WARC-Segment-Number" in record.headers
    if is_part or len(block) < record.content_length:
        return item.failed(Outcome.CUT_SHORT)
    if record.is_http:
        return captured_response(item, block)
    return captured_resource(item, block, record.headers.get("Content-Type") or "")


def _arc_items(file: BufferedIOBase, source: Item) -> Iterator[Item]:
    """Lines that begin no record are passed over, since old writers often miscounted a length."""
    is_lost = False
    for line in iter(lambda: file.readline(2 * LONGEST_URL), b""):
        if not (record := _ARC_RECORD.fullmatch(line.decode(errors="replace"))):
            if line.strip() and not is_lost:
                is_lost = True
                yield source.failed(Outcome.UNREADABLE, "a broken ARC record")
            continue
        given, day, clock, content_type, length = record.groups()
        if not (url := _address(given)) or int(length) > LARGEST_CAPTURE:
            file.seek(int(length), os.SEEK_CUR)
            is_lost = line.startswith(ARC_MAGIC)  # Writers disagree on the first record's length.
            yield from [Item(url, url).failed(Outcome.TOO_LARGE)] if url else []
            continue
        item, is_lost = Item(url, url, _moment(f"{day}T{clock}Z", source.captured_at)), False
        if len(block := file.read(int(length))) < int(length):
            yield item.failed(Outcome.CUT_SHORT)
        elif block.startswith(b"HTTP/"):
            yield captured_response(item, block)
        else:
            yield captured_resource(item, block, content_type)


def wacz_items(file: Any, source: Item) -> Iterator[Item]:
    """A WACZ is a ZIP file with WARC files in `archive/`. A broken one costs only itself."""
    with zipfile.ZipFile(file) as package:
        for name in sorted(package.namelist()):
            if not name.lower().removesuffix(".gz").endswith((".warc", ".arc")):
                continue
            try:
                unpacked = gzip.open if name.lower().endswith(".gz") else nullcontext
                with package.open(name) as member, unpacked(member) as archive:
                    yield from web_archive_items(archive, source)
            except (*BROKEN_FILE, RuntimeError) as error:  # The last is for a password or a method.
                yield source.failed(Outcome.UNREADABLE, f"{name!a}: {error}")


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
    except orjson.JSONDecodeError, AttributeError:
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
