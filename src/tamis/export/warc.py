"""Writing stored responses as WARC 1.1 (ISO 28500:2017)."""

import hashlib
import re
import uuid
import zlib
from base64 import b32encode
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, starmap
from pathlib import Path
from time import time

from isal import isal_zlib

from tamis import __version__
from tamis.files import atomically
from tamis.net.content_encoding import LARGEST_DOCUMENT, decode_start
from tamis.store.reader import Body

SUFFIXES = (".warc", ".warc.gz")
GZIP = 31  # The `wbits` that stands for a gzip member.

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# A stored body is whole, so the headers that framed it on the wire would now be false.
_FRAMING = ("transfer-encoding", "content-length", "trailer")


def write_warc(responses: Iterable[tuple[str, float, Body]], path: Path) -> None:
    """Each response is an address, when it was fetched, and its body.

    Each record is a gzip member of its own, so that an index can point into the file.
    """
    about = _lines({"software": f"Tamis/{__version__}", "format": "WARC File Format 1.1"})
    info = _record("warcinfo", time(), {"Content-Type": "application/warc-fields"}, about)
    is_zipped = path.suffix.lower() == ".gz"
    with atomically(path) as scratch, scratch.open("wb") as file:
        for record in chain([info], starmap(_page_record, responses)):
            file.write(isal_zlib.compress(record, 3, GZIP) if is_zipped else record)


def _page_record(url: str, fetched_at: float, body: Body) -> bytes:
    body = _portable(body)
    fields = {"WARC-Target-URI": url, "WARC-Payload-Digest": _digest(body.raw)}
    if url.startswith("file:") and "content-encoding" not in body.headers:
        fields["Content-Type"] = body.headers.get("content-type", "application/octet-stream")
        return _record("resource", fetched_at, fields, body.raw)
    headers = {name: value for name, value in body.headers.items() if name not in _FRAMING}
    head = b"HTTP/1.1 200 OK\r\n" + _lines(headers | {"content-length": str(len(body.raw))})
    fields["Content-Type"] = "application/http;msgtype=response"
    return _record("response", fetched_at, fields, head + b"\r\n" + body.raw)


def _portable(body: Body) -> Body:
    """The only coding that every reader of WARC undoes is gzip, in a single member."""
    if not (coding := body.headers.get("content-encoding")):
        return body
    if coding == "gzip":
        with suppress(zlib.error):
            (inflater := zlib.decompressobj(GZIP)).decompress(body.raw, LARGEST_DOCUMENT + 1)
            if inflater.eof and not inflater.unused_data:
                return body
    headers = {name: value for name, value in body.headers.items() if name != "content-encoding"}
    return Body(headers, decode_start(body.raw, coding, LARGEST_DOCUMENT))


def _record(kind: str, at: float, fields: dict[str, str], block: bytes) -> bytes:
    head = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Date": datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    return b"WARC/1.1\r\n%b\r\n%b\r\n\r\n" % (_lines(head), block)


def _lines(fields: dict[str, str]) -> bytes:
    return "".join(
        f"{name}: {' '.join(value.splitlines())}\r\n"
        for name, value in fields.items()
        if _TOKEN.fullmatch(name)
    ).encode(errors="replace")


def _digest(data: bytes) -> str:
    """SHA-1 in base 32, which is what archives' indexes compare."""
    return "sha1:" + b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
