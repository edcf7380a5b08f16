"""Undoing a body's Content-Encoding, never past a limit."""

import zlib
from collections.abc import Callable

import brotli
import zstandard
from isal import isal_zlib

from tamis.outcomes import Outcome

LARGEST_DOCUMENT = 20 * 2**20
LARGEST_SITEMAP = 50 * 2**20
GZIP_MAGIC = b"\x1f\x8b"


class UnreadableError(Exception):
    """A body cannot be used, for the reason in `outcome`."""

    def __init__(self, outcome: Outcome, detail: str = "") -> None:
        super().__init__(detail)
        self.outcome = outcome


def _gunzip(body: bytes, room: int) -> bytes:
    if not body.startswith(GZIP_MAGIC):  # Some servers claim gzip and send plain text.
        return body
    members = []
    while body.startswith(GZIP_MAGIC) and room > 0:
        inflater = isal_zlib.decompressobj(31)
        members.append(inflater.decompress(body, room))
        body, room = inflater.unused_data, room - max(len(members[-1]), 1024)
    return b"".join(members)


def _inflate(body: bytes, room: int) -> bytes:
    has_header = body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    return zlib.decompressobj(15 if has_header else -15).decompress(body, room)


def _unbrotli(body: bytes, room: int) -> bytes:
    return brotli.Decompressor().process(body, output_buffer_limit=room)  # type: ignore[no-any-return]


def _unzstd(body: bytes, room: int) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(room)


_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
_BROKEN = (isal_zlib.error, zlib.error, brotli.error, zstandard.ZstdError, EOFError)


def decode(body: bytes, content_encoding: str, limit: int = LARGEST_DOCUMENT) -> bytes:
    """The body as its author wrote it."""
    if len(body := decode_start(body, content_encoding, limit)) > limit:
        raise UnreadableError(Outcome.TOO_LARGE, f"over {limit >> 20} MB")
    return body


def decode_start(body: bytes, content_encoding: str, limit: int) -> bytes:
    """The whole body, or if that is longer than `limit`, a start of it that is longer too."""
    try:
        for coding in reversed(content_encoding.lower().split(",")[:4]):
            if body and (decoder := _DECODERS.get(coding.strip())):
                body = decoder(body, limit + 1)
                if len(body) > limit:
                    break
    except _BROKEN as error:  # type: ignore[misc]  # isal's stubs make its error an instance.
        raise UnreadableError(Outcome.UNREADABLE, f"broken {content_encoding}") from error
    return body
