"""XML as sites write it: expat, started again after each fault. No entity is ever expanded."""

import codecs
import html
import re
from contextlib import suppress
from functools import partial
from typing import Protocol
from xml.parsers import expat

FIRST_CHUNK, LARGEST_CHUNK = 2**10, 2**20
# A fault makes the parser read some bytes again. This bounds the time that a broken file takes.
MOST_BYTES_PARSED = 256 * 2**20
# A longer tag or comment counts as a fault: expat would take twenty times its size to hold it.
LONGEST_TOKEN = 3 * 2**20

# The parser never sees "&", so that a bare one is no fault and a declared entity is plain text.
_AMPERSAND = "\x7f"
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r")) + _AMPERSAND.encode()
_HIDING = bytes.maketrans(b"&" + _CONTROLS, _AMPERSAND.encode() + b" " * len(_CONTROLS))
_ENTITY = re.compile(r"&#?\w{1,32};")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\bencoding\s*=\s*["']([\w.-]+)""")
_TAG = re.compile(rb"<(/?)([\w:.-]+)([^<>]{0,20000})>")
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_ROOT = b"<_>"


class Handler(Protocol):
    """Elements may be left open or closed twice. Attributes and text need `unescape`."""

    def start(self, name: str, attributes: dict[str, str]) -> None: ...

    def end(self, name: str) -> None: ...

    def text(self, text: str) -> None: ...


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text.replace(_AMPERSAND, "&"))


def encoding_of(body: bytes) -> str:
    """By its byte order mark, its first character or its declaration, and otherwise UTF-8."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if body.startswith((b"<\0", b"\0<")):
        return "utf-16-le" if body[0] else "utf-16-be"
    if declared := _DECLARED.match(body[:200]):
        with suppress(LookupError, UnicodeError):
            if b"<?xml \\\xff".decode(name := declared[1].decode(), "replace")[:6] == "<?xml ":
                return name
    return "utf-8-sig"


def as_utf8(body: bytes, table: bytes | None = None) -> bytearray:
    """In chunks, since a string of it all could take four times the room."""
    chunks = (body[at : at + LARGEST_CHUNK] for at in range(0, len(body), LARGEST_CHUNK))
    recoded = bytearray()
    for text in codecs.iterdecode(chunks, encoding_of(body), "replace"):
        recoded += text.encode(errors="replace").translate(table)
    return recoded


def parse(body: bytes, start: int, handler: Handler) -> None:
    """Read from `start`, which counts bytes of UTF-8. The handler may raise to end it early."""
    data, parsed = as_utf8(body, _HIDING), 0
    while start >= 0 and parsed < MOST_BYTES_PARSED:
        fault, end = _until_fault(data, start, handler)
        if fault is None:
            return
        parsed += max(end - start, FIRST_CHUNK)
        # A tag that the parser refused still opens or closes its element.
        tag = _TAG.match(data, max(data.rfind(b"<", start, fault + 1), start))
        if tag and tag.end() > fault:
            _replay(tag, handler)
        start = tag.end() if tag and tag.end() > fault else data.find(b"<", max(fault, start + 1))


def _until_fault(data: bytearray, start: int, handler: Handler) -> tuple[int | None, int]:
    """Where the first fault from `start` on is, if there is one, and how far the parser was fed."""

    def literal(text: str) -> None:
        handler.text(text.replace(_AMPERSAND, f"{_AMPERSAND}amp;"))

    parser = expat.ParserCreate("utf-8", intern=None)
    parser.Parse(_ROOT)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = handler.start, handler.end
    parser.CharacterDataHandler = handler.text
    parser.StartCdataSectionHandler = partial(setattr, parser, "CharacterDataHandler", literal)
    parser.EndCdataSectionHandler = partial(setattr, parser, "CharacterDataHandler", handler.text)
    end, size = start, FIRST_CHUNK
    try:
        while end < len(data):
            chunk, end, size = data[end : end + size], end + size, min(2 * size, LARGEST_CHUNK)
            parser.Parse(chunk)
            reached = start + max(0, parser.CurrentByteIndex - len(_ROOT))
            if end - reached > LONGEST_TOKEN:
                return reached, end
        parser.Parse(b"</_>", True)
    except expat.ExpatError:
        parser.buffer_text = False  # This hands over the text before the fault.
        return start + max(0, parser.ErrorByteIndex - len(_ROOT)), end
    finally:  # They hold the parser, which would outlive this call with all its buffers.
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = None
    return None, end


def _replay(tag: re.Match[bytes], handler: Handler) -> None:
    closing, name, rest = (part.decode(errors="replace") for part in tag.groups())
    if not closing:
        handler.start(name, {key: "".join(value) for key, *value in _ATTRIBUTE.findall(rest)})
    if closing or rest.endswith("/"):
        handler.end(name)
