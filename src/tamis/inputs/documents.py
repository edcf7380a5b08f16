"""Documents from files and folders, and from the WARC and JSON Lines files that hold many."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from tamis.content.document import Document
from tamis.content.reading import format_of, read
from tamis.errors import UsageError
from tamis.net.coding import LARGEST_DOCUMENT, UnreadableError, decode
from tamis.net.http import Response, may_be_document
from tamis.net.urls import LONGEST_URL, normalize
from tamis.outcomes import Outcome
from tamis.times import moment

if TYPE_CHECKING:
    from fastwarc.warc import WarcRecord

LARGEST_HEADERS = 64 * 1024
ARCHIVES = (".warc", ".wet", ".jsonl", ".ndjson")

_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    ".txt": "text/plain",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    "": "",
}
_FILE_ADDRESS = re.compile(r"file:///[\w%/.~:#+,=@-]*", re.ASCII)
_BROKEN = (OSError, EOFError, zlib.error)


@dataclass(slots=True)
class Item:
    """A document as it was found, or the `failure` that stands in its place.

    `name` is what its owner calls it: a file's path, or the address in an archive. `url` is a
    normalized web address or a `file:` one. `body` still has the encoding that `headers` names.
    """

    name: str
    url: str
    captured_at: float = 0.0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    failure: Outcome | None = None
    detail: str = ""

    def failed(self, failure: Outcome, detail: str = "") -> "Item":
        return Item(self.name, self.url, failure=failure, detail=detail)

    def decoded(self) -> bytes:
        return decode(self.body, self.headers.get("content-encoding", ""))

    def document(self) -> Document:
        """Raises `UnreadableError` if it is no document."""
        if self.failure:
            raise UnreadableError(self.failure, self.detail)
        return read(self.decoded(), self.url, self.headers)


def read_file(path: Path) -> Document:
    """The one document in a file of HTML, PDF or text."""
    require([path])
    try:
        if is_archive(path.name) or path.is_dir():
            raise UnreadableError(Outcome.NOT_A_DOCUMENT, "name a single page")
        return next(read_items([path])).document()
    except UnreadableError as error:
        raise UsageError(f"Cannot read {path}: {error.outcome} ({error}).") from error


def require(paths: Sequence[Path]) -> None:
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"There is no file or folder {missing[0]}.")


def files_in(path: Path, leave_out: Path | None = None) -> Iterator[tuple[str, str]]:
    """Each file's path and real path, sorted. Hidden names and links to folders are passed over."""

    def walk(folder: str, real: str) -> Iterator[tuple[str, str]]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder, real  # Opening it will fail too, and be counted.
            return
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            inner = f"{real.rstrip(os.sep)}{os.sep}{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                yield from walk(entry.path, inner) if inner != skipped else ()
            elif os.path.isfile(entry):  # noqa: PTH113
                yield entry.path, inner

    skipped, real = leave_out and str(leave_out.resolve()), str(path.resolve())
    if real != skipped:
        yield from walk(str(path), real) if path.is_dir() else [(str(path), real)]


def read_items(paths: Sequence[Path], leave_out: Path | None = None) -> Iterator[Item]:
    """A named file that gives nothing raises. Any other failure is an item with its reason."""
    for path in paths:
        for name, real in files_in(path, leave_out):
            source, count = Item(name.encode(errors="replace").decode(), Path(real).as_uri()), 0
            try:
                for item in _items_of(name, source):
                    count += 1
                    yield item
            except _BROKEN as error:
                why = getattr(error, "strerror", None) or str(error)
                if name == str(path) and not count:
                    raise UsageError(f"Cannot read {path}: {why}.") from error
                yield source.failed(Outcome.UNREADABLE, why)


def is_archive(name: str) -> bool:
    return _kind(name) in ARCHIVES


def _kind(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def _items_of(name: str, source: Item) -> Iterator[Item]:
    with (gzip.open if name.lower().endswith(".gz") else open)(name, "rb") as file:
        source.captured_at = os.fstat(file.fileno()).st_mtime
        match _kind(name):
            case ".warc" | ".wet":
                yield from _warc_items(file, source)
            case ".jsonl" | ".ndjson":
                yield from _json_items(file, source)
            case kind:
                yield _file_item(file, source, _TYPES.get(kind, "application/octet-stream"))


def _file_item(file: BufferedIOBase, item: Item, content_type: str) -> Item:
    """Its first bytes show most files that are no document, and the rest of those is not read."""
    item.headers = {"content-type": content_type}
    try:
        format_of(head := file.read(1024), item.headers)
    except UnreadableError as error:
        return item.failed(error.outcome, str(error))
    item.body = head + file.read(LARGEST_DOCUMENT)
    return _within_limit(item)


def _within_limit(item: Item) -> Item:
    return item.failed(Outcome.TOO_LARGE) if len(item.body) > LARGEST_DOCUMENT else item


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


def _warc_items(file: Any, source: Item) -> Iterator[Item]:
    from fastwarc.warc import ArchiveIterator

    for record in ArchiveIterator(file, parse_http=False):
        field = record.headers.get
        url = _address((field("WARC-Target-URI") or "").strip("<>"))  # WARC 1.0 has the brackets.
        if field("Content-Length") is None:
            yield source.failed(Outcome.CUT_SHORT)
        elif url and field("WARC-Type") in ("response", "resource", "conversion"):
            item = Item(url, url, _moment(field("WARC-Date"), source.captured_at))
            yield _within_limit(_warc_item(record, item))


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


def _json_items(file: BufferedIOBase, source: Item) -> Iterator[Item]:
    for number, line in enumerate(iter(lambda: file.readline(2 * LARGEST_DOCUMENT), b""), 1):
        item = Item(f"{source.name}#{number}", f"{source.url}#{number}", source.captured_at)
        if len(line) == 2 * LARGEST_DOCUMENT:
            while line and not line.endswith(b"\n"):
                line = file.readline(LARGEST_DOCUMENT)
            yield item.failed(Outcome.TOO_LARGE)
        elif line := line.removeprefix(b"\xef\xbb\xbf").strip():
            yield _within_limit(_json_item(line, item))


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
