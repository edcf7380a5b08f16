"""The HYPERLINK formulas of an .xls file, which neither Calamine nor xlrd gives.

The records are those of BIFF8, in Microsoft's [MS-XLS]. A formula is its tokens in postfix order.
"""

import io
import re
import struct
from collections.abc import Iterator

_FORMULA, _SHARED_FORMULA, _SHEET, _END = 0x0006, 0x04BC, 0x0085, 0x000A
_TEXT = 0x17
# A call of function 359, with one argument or two.
_CALL = re.compile(rb"[\x22\x42\x62][\x01\x02]\x67\x01")
# All that may follow the address: a label that is a text, a cell or a number, and the call.
_SPACES = rb"(?:\x19\x40..)*"
_CELL_OR_NUMBER = rb"[\x24\x44\x64\x2c\x4c\x6c].{4}|\x1e.{2}|\x1f.{8}"
_NO_OPERATOR = re.compile(rb"(?:%b)?%b%b" % (_CELL_OR_NUMBER, _SPACES, _CALL.pattern), re.DOTALL)
_LEADING_SPACES = re.compile(b"^" + _SPACES, re.DOTALL)


def hyperlink_formulas(data: bytes, sheet: str) -> Iterator[tuple[int, int, str | None]]:
    """Each one's row and column from 0, and its address unless that is computed."""
    from xlrd.compdoc import CompDoc

    stream = CompDoc(data, logfile=io.StringIO()).get_named_stream("Workbook")
    if not stream:  # Before Excel 97, which brought the function.
        return
    starts = {
        _string(body[6:])[0]: body[:4] for kind, body in _records(stream, 0) if kind == _SHEET
    }
    for kind, body in _records(stream, int.from_bytes(starts[sheet], "little")):
        if kind == _FORMULA:
            top, left, size = struct.unpack_from("<HH16xH", body)
            bottom, right, tokens = top, left, body[22 : 22 + size]
        elif kind == _SHARED_FORMULA:
            top, bottom, left, right, size = struct.unpack_from("<HHBB2xH", body)
            tokens = body[10 : 10 + size]
        else:
            continue
        if _CALL.search(tokens):
            address = _address(tokens)
            for row in range(top, bottom + 1):
                yield from ((row, column, address) for column in range(left, right + 1))


def _records(stream: bytes, place: int) -> Iterator[tuple[int, bytes]]:
    kind = None
    while kind != _END:
        kind, size = struct.unpack_from("<HH", stream, place)
        yield kind, stream[place + 4 : (place := place + 4 + size)]


def _address(tokens: bytes) -> str | None:
    address, rest = _text(tokens)
    return address if _NO_OPERATOR.fullmatch(_text(rest)[1]) else None


def _text(tokens: bytes) -> tuple[str | None, bytes]:
    """The text that the tokens begin with, if they do, and the tokens after it."""
    tokens = _LEADING_SPACES.sub(b"", tokens)
    return _string(tokens[1:]) if tokens[0] == _TEXT else (None, tokens)


def _string(data: bytes) -> tuple[str, bytes]:
    """A length, a flag for UTF-16, and the characters. Also gives what follows them."""
    is_wide = data[1] & 1
    end = 2 + (data[0] << is_wide)
    return data[2:end].decode("utf-16-le" if is_wide else "latin-1"), data[end:]
