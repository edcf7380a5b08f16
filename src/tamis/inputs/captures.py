"""From the bytes of one record in a web archive to an item."""

import re

from tamis.inputs.items import Item
from tamis.net.content_encoding import LARGEST_DOCUMENT
from tamis.net.headers import LARGEST_HEADERS, declared_length, is_partial, read_head
from tamis.net.http import Response
from tamis.net.media_types import may_be_document
from tamis.outcomes import Outcome

LARGEST_CAPTURE = LARGEST_DOCUMENT + LARGEST_HEADERS

_HEAD_END = re.compile(rb"\n\r?\n(?!HTTP/1\.[01] \d{3})|\Z")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")


def captured_resource(item: Item, body: bytes, content_type: str) -> Item:
    return _document(item, {"content-type": content_type}, body)


def captured_response(item: Item, block: bytes) -> Item:
    """`block` is an HTTP response, with its head."""
    head_end = _HEAD_END.search(block, 0, LARGEST_HEADERS + 1)
    if not head_end or head_end.end() > LARGEST_HEADERS:
        return item.failed(Outcome.HEADERS_TOO_LARGE)
    if not block.lstrip().startswith(b"HTTP"):
        return item.failed(Outcome.UNREADABLE, "not an HTTP response")
    read_head(block[: head_end.end()].lstrip(), response := Response(body=block[head_end.end() :]))
    if response.outcome is not Outcome.ANSWERED:
        return item.failed(response.outcome, f"HTTP {response.status}")
    headers = {name: value for name, value in response.headers.items() if "cookie" not in name}
    if "chunked" in headers.get("transfer-encoding", "").lower():
        response.body, is_whole = _joined(response.body)
    else:
        # A writer may have decoded the body, or have trimmed a last line break.
        expected = 0 if "content-encoding" in headers else declared_length(headers) or 0
        is_whole = len(response.body) + len(b"\r\n") >= expected
    if may_be_document(headers) and (not is_whole or is_partial(response)):
        return item.failed(Outcome.CUT_SHORT)
    return _document(item, headers, response.body)


def _document(item: Item, headers: dict[str, str], body: bytes) -> Item:
    item.headers, item.body = headers, body
    return item.within_limit() if may_be_document(headers) else item.failed(Outcome.NOT_A_DOCUMENT)


def _joined(body: bytes) -> tuple[bytes, bool]:
    """A body's chunks, and whether the last one came. Some writers have joined them already."""
    joined, end = bytearray(), 0
    while chunk := _CHUNK.match(body, end):
        if not (size := int(chunk[1], 16)):
            return bytes(joined), True
        end = min(chunk.end() + size, len(body))
        if not joined and body[end : end + 1] not in b"\r\n":
            break  # Its first line only looked like a size.
        joined += body[chunk.end() : end]
    return (bytes(joined), False) if joined else (body, True)
