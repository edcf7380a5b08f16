"""Finding the documents in files and folders."""

import gzip
import os
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from tamis.content.document import Document
from tamis.content.formats import format_of
from tamis.errors import UsageError
from tamis.inputs.archives import (
    ARC_MAGIC,
    BROKEN_FILE,
    WARC_MAGIC,
    json_items,
    wacz_items,
    web_archive_items,
)
from tamis.inputs.items import Item
from tamis.net.content_encoding import LARGEST_DOCUMENT, UnreadableError
from tamis.net.media_types import TYPES_BY_SUFFIX
from tamis.outcomes import Outcome

ARCHIVES = (".warc", ".wet", ".arc", ".wacz", ".jsonl", ".ndjson")
HEAD_BYTES = 2**16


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
    if missing := [path for path in paths if not os.path.exists(path)]:  # noqa: PTH110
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
            except BROKEN_FILE as error:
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
            case ".warc" | ".wet" | ".arc":
                yield from web_archive_items(file, source)
            case ".wacz":
                yield from wacz_items(file, source)
            case ".jsonl" | ".ndjson":
                yield from json_items(file, source)
            case _ if file.peek(HEAD_BYTES).startswith((WARC_MAGIC + b"1.", ARC_MAGIC)):
                yield from web_archive_items(file, source)
            case kind:
                yield _file_item(
                    file, source, TYPES_BY_SUFFIX.get(kind, "application/octet-stream")
                )


def _file_item(file: BufferedIOBase, item: Item, content_type: str) -> Item:
    """Its first bytes show most files that are no document, and the rest of those is not read."""
    item.headers = {"content-type": content_type}
    try:
        format_of(head := file.read(HEAD_BYTES), item.headers)
    except UnreadableError as error:
        return item.failed(error.outcome, str(error))
    item.body = head + file.read(LARGEST_DOCUMENT) if len(head) == HEAD_BYTES else head
    return item.within_limit()
