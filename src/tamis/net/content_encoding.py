"""Undoing a body's Content-Encoding, never past a limit."""

import re
import zlib
from collections.abc import Callable
from compression import zstd

import brotli
from isal import isal_zlib

from tamis.outcomes import Outcome

LARGEST_DOCUMENT = 20 * 2**20
LARGEST_SITEMAP = 50 * 2**20
GZIP_MAGIC = b"\x1f\x8b"
MOST_MEMBERS = 20_000

_PLAIN = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s{0,99}(?:<!doctype|<html|<\?xml|%PDF-)")


class UnreadableError(Exception):
    """A body cannot be used, for the reason in `outcome`."""

    def __init__(self, outcome: Outcome, detail: str = "") -> None:
        super().__init__(detail)
        self.outcome = outcome


# Each decoder gives at most about `room` bytes, and says whether its stream came to its end.
def _gunzip(body: bytes, room: int) -> tuple[bytes, bool]:
    if not body.startswith(GZIP_MAGIC):  # Some servers claim gzip and send plain text.
        return body, True
    members: list[bytes] = []
    while body.startswith(GZIP_MAGIC) and room > 0 and len(members) < MOST_MEMBERS:
        inflater = isal_zlib.decompressobj(31)
        members.append(inflater.decompress(body, room))
        body, room = inflater.unused_data, room - len(members[-1])
    return b"".join(members), inflater.eof and not body.startswith(GZIP_MAGIC)


def _inflate(body: bytes, room: int) -> tuple[bytes, bool]:
    has_header = body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    inflater = zlib.decompressobj(15 if has_header else -15)
    return inflater.decompress(body, room), inflater.eof


def _unbrotli(body: bytes, room: int) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    return decoder.process(body, output_buffer_limit=room), decoder.is_finished()


def _unzstd(body: bytes, room: int) -> tuple[bytes, bool]:
    frames: list[bytes] = []
    while body and room > 0 and len(frames) < MOST_MEMBERS:
        decoder = zstd.ZstdDecompressor()
        frames.append(decoder.decompress(body, room))
        body, room = decoder.unused_data, room - len(frames[-1])
    return b"".join(frames), decoder.eof and not body


_DECODERS: dict[str, Callable[[bytes, int], tuple[bytes, bool]]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
_BROKEN = (isal_zlib.error, zlib.error, brotli.error, zstd.ZstdError, EOFError)


def decode(body: bytes, content_encoding: str, limit: int = LARGEST_DOCUMENT) -> bytes:
    """The body as its author wrote it, and all of it."""
    if len(body := decode_start(body, content_encoding, limit, may_be_cut=False)) > limit:
        raise UnreadableError(Outcome.TOO_LARGE, f"over {limit >> 20} MB")
    return body


def decode_start(body: bytes, content_encoding: str, limit: int, may_be_cut: bool = True) -> bytes:
    """All that the body holds, or if that is longer than `limit`, a start that is longer too."""
    undone = set()
    for coding in reversed(content_encoding.lower().replace(" ", "").split(",")[:4]):
        # Archives keep the header over a body that they have decoded.
        if not body or not (decoder := _DECODERS.get(coding)) or _PLAIN.match(body):
            continue
        try:
            plain, is_whole = decoder(body, limit + 1)
        except _BROKEN as error:  # type: ignore[misc]  # isal's stubs make its error an instance.
            if coding in undone:  # The header was doubled, and the coding was not.
                continue
            raise UnreadableError(Outcome.UNREADABLE, f"broken {content_encoding}") from error
        if len(plain) > limit:
            return plain
        if is_whole or coding not in undone:
            if not (is_whole or may_be_cut):
                raise UnreadableError(Outcome.CUT_SHORT, f"its {coding} stream has no end")
            body = plain
        undone.add(coding)
    return body
