"""The printed lines of a PDF page, in the order in which they were drawn."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from tamis.content.documents import right_to_left
from tamis.content.documents.glyphs import Glyphs, Line

# A gap this wide, in ems, parts columns or cells.
GUTTER = 0.9

# PDFium puts U+0002 or U+FFFE in place of a hyphen that ends a line, and leaves out the break.
_PRINTED = re.compile(r"[^\r\n \x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_SPACES = re.compile(" +")
_LETTERS = re.compile(r"[^\W\d]{4}")
_MARKS = dict(
    zip(
        "`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c"
        "\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_MARKS))}]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_REMOVED = "\0"


def lines_of(glyphs: Glyphs) -> list[Line]:
    """Those that are on the page. A cropped page still holds the text that was cut off."""
    text = _with_accents(glyphs)
    ranges = [found.span() for found in _PRINTED.finditer(text)]
    lines: list[Line] = []
    if right_to_left.LETTER.search(text):
        is_the_rule = right_to_left.prevails(text)
        for start, end in _rows(glyphs, ranges):
            if right_to_left.LETTER.search(text, start, end):
                lines += right_to_left.lines(glyphs, start, end, GUTTER, is_the_rule)
            else:
                lines += _left_to_right(glyphs, text, start, end)
    else:
        for start, end in ranges:
            lines += _left_to_right(glyphs, text, start, end)
    left, bottom, right, top = glyphs.bounds
    return [
        line
        for line in lines
        if line.right >= left and line.left <= right and bottom - line.size <= line.y <= top
    ]


def _left_to_right(glyphs: Glyphs, text: str, start: int, end: int) -> Iterator[Line]:
    end = start + len(text[start:end].rstrip(" "))
    # A word gives the size and the height, since a lone character may be a subscript.
    middle = found.end() - 1 if (found := _LETTERS.search(text, start, end)) else start
    size, y = glyphs.size(middle), glyphs.origin(middle)[1]
    runs = glyphs.runs(start, end, GUTTER * size) or [[glyphs.span(start)[0]] * 2]
    left = runs[0][0]
    if len(runs) > 1:
        words, at = [found.end() for found in _SPACES.finditer(text, start, end)], 0
        for (_, right), (following, _) in pairwise(runs):
            at = bisect(words, (right + following) / 2, at, key=lambda w: glyphs.origin(w)[0])
            if at < len(words) and words[at] > start:
                yield Line(text[start : words[at]].rstrip(" "), left, right, y, size)
                start, left = words[at], following
    yield Line(text[start:end], left, runs[-1][1], y, size)


def _rows(glyphs: Glyphs, ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """PDFium breaks a line at a vowel sign that stands high or low. This puts it together again."""
    rows: list[tuple[int, int]] = []
    height = 0.0
    for start, end in ranges:
        heights = sorted(glyphs.origin(at)[1] for at in range(start, end, (end - start) // 5 + 1))
        y = heights[len(heights) // 2]
        is_same = rows and abs(y - height) < 0.7 * glyphs.size(start)
        if is_same and right_to_left.LETTER.search(glyphs.text, rows[-1][0], end):
            rows[-1] = rows[-1][0], end
        else:
            rows.append((start, end))
            height = y
    return rows


def _with_accents(glyphs: Glyphs) -> str:
    """TeX draws an accent apart from its letter. Every character keeps its index."""
    if not (accents := [found.start() for found in _ACCENT.finditer(glyphs.text)]):
        return glyphs.text
    text = list(glyphs.text)
    for at in accents:
        if (letter := _letter_under(glyphs, at)) is not None:
            base = _DOTTED.get(text[letter], text[letter])
            if len(whole := unicodedata.normalize("NFC", base + _MARKS[text[at]])) == 1:
                first, last = sorted((at, letter))
                text[first : last + 1] = [whole, *_REMOVED * (last - first)]
    return "".join(text)


def _letter_under(glyphs: Glyphs, at: int) -> int | None:
    left, bottom, right, top = glyphs.ink(at)
    for step in (1, -1):
        near = at + step
        while 0 <= near < len(glyphs.text) and glyphs.text[near] in " \r\n":
            near += step
        if 0 <= near < len(glyphs.text) and glyphs.text[near].isalpha():
            box = glyphs.ink(near)
            apart = max(bottom - box[3], box[1] - top)
            slack = (right - left) / 4  # An accent is wider than an i, and leans with an italic.
            if box[0] - slack < (left + right) / 2 < box[2] + slack and apart < box[3] - box[1]:
                return near
    return None
