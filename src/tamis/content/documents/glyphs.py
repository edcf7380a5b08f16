"""The characters of a PDF page, and where PDFium says that they stand."""

import math
from collections import Counter
from ctypes import byref, c_double, c_ushort
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

_SAMPLES = 7


@dataclass(slots=True)
class Line:
    """Text on one baseline. Lengths are in points, and `y` grows upward."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_right_to_left: bool = False
    has_cells: bool = False


class Glyphs:
    """Indices are those of `text`. Places are turned so that most of the text is level.

    Each question is a call into PDFium, so asking about every character costs several times what
    reading the page does.
    """

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._textpage = page.get_textpage()
        self._handle = self._textpage.raw
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._to_matrix = byref(self._matrix)
        self._numbers = [c_double() for _ in range(4)]
        self._pointers = [*map(byref, self._numbers)]
        self.text = self._read()
        self._turns = self._quarter_turns()
        self.bounds = self._turned_box(*page.get_bbox())

    def origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._pointers[0], self._pointers[1])
        x, y = self._numbers[0].value, self._numbers[1].value
        return self._turned(x, y) if self._turns else (x, y)

    def span(self, index: int) -> tuple[float, float]:
        """The left and right of the room that a character takes."""
        raw.FPDFText_GetLooseCharBox(self._handle, index, box := self._box)
        if self._turns:
            return self._turned_box(box.left, box.bottom, box.right, box.top)[::2]
        return box.left, box.right

    def ink(self, index: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        raw.FPDFText_GetCharBox(self._handle, index, *self._pointers)
        left, right, bottom, top = (number.value for number in self._numbers)
        return self._turned_box(left, bottom, right, top)

    def size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, self._to_matrix)
        matrix = self._matrix
        size: float = abs(raw.FPDFText_GetFontSize(self._handle, index))
        if (size := size * math.hypot(matrix.c, matrix.d)) > 2:
            return size
        _, bottom, _, top = self.ink(index)  # A bitmap font may have any unit.
        return max(1.5 * (top - bottom), 2)

    def runs(self, start: int, end: int, gap: float) -> list[list[float]]:
        """The left and right of each stretch of ink that no wider `gap` parts.

        A gap is seen only between texts that were drawn separately.
        """
        runs: list[list[float]] = []
        numbers, pointers = self._numbers, self._pointers
        for number in range(raw.FPDFText_CountRects(self._handle, start, end - start)):
            raw.FPDFText_GetRect(self._handle, number, *pointers)
            left, right = numbers[0].value, numbers[2].value
            if self._turns:
                left, _, right, _ = self._turned_box(*(each.value for each in numbers))
            if not runs or left - runs[-1][1] > gap:
                runs.append([left, right])
            elif right > runs[-1][1]:
                runs[-1][1] = right
        return runs

    def _read(self) -> str:
        if (count := raw.FPDFText_CountChars(self._handle)) <= 0:
            return ""
        units = (c_ushort * (2 * count + 1))()
        written = raw.FPDFText_GetText(self._handle, 0, count, units) - 1
        text = bytes(units)[: 2 * written].decode("utf-16-le", "replace")
        if len(text) == count:
            return text
        # Some characters were left out or paired, so the indices would be off.
        codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
        return "".join(chr(code if code < 0x110000 else 0) for code in codes)

    def _quarter_turns(self) -> int:
        turns = Counter[int]()
        for index in range(0, len(self.text), len(self.text) // _SAMPLES + 1):
            if not self.text[index].isspace():
                raw.FPDFText_GetMatrix(self._handle, index, matrix := self._matrix)
                turns[round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4] += 1
        return max(turns, key=turns.__getitem__, default=0)

    def _turned(self, x: float, y: float) -> tuple[float, float]:
        return ((x, y), (y, -x), (-x, -y), (-y, x))[self._turns]

    def _turned_box(
        self, left: float, bottom: float, right: float, top: float
    ) -> tuple[float, float, float, float]:
        (x0, y0), (x1, y1) = self._turned(left, bottom), self._turned(right, top)
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
