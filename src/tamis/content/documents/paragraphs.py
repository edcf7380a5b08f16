"""Joining the printed lines of a PDF into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from tamis.content.documents.glyphs import Line
from tamis.content.documents.rows import HYPHENS, ITEM_MARK, whole_rows

# Beside the usual distance between baselines, a greater one ends a block.
LOOSEST = 1.2
WIDEST_LEADING = 2.6
# In ems: the least indent, and the narrowest column whose lines are taken to have been wrapped.
INDENT, NARROWEST = 0.6, 12
# In points. Lines that start this near each other are in one column.
BAND = 24

_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]")
_SENTENCE_END = tuple('.!?:。！？؟"”')
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = re.compile(r"\x02(\w*)")
_LAST_WORD = re.compile(r"\w*$")


def joined(pages: list[list[Line]]) -> str:
    """Blocks stand a blank line apart. Within one, only the breaks that were meant are kept."""
    pages = [whole_rows(page) for page in pages]
    leading, parts = _leading(pages), list[str]()
    last: Line | None = None
    last_margin = 0.0
    for page in pages:
        margins = _margins(page)
        for block in _blocks(page, leading):
            margin = _margin(block, margins)
            for number, line in enumerate(block):
                if last and number:
                    is_first = number == 1 or parts[-2] == "\n"
                    parts.append(_within_block(last, line, margin, is_first))
                elif last:
                    parts.append(_between_blocks(last, line, last_margin))
                parts.append(line.text.rstrip(HYPHENS))
                last = line
            last_margin = margin
    return _Hyphens("".join(parts)).resolved()


def _leading(pages: list[list[Line]]) -> float:
    """The usual distance between baselines, in ems."""
    pairs = (pair for page in pages for pair in pairwise(page))
    steps = Counter(round((a.y - b.y) / a.size, 1) for a, b in pairs if len(a.text) > 25)
    likely = [step for step in steps if 0.9 <= step <= WIDEST_LEADING]
    most = max(map(steps.__getitem__, likely), default=0)
    return min((step for step in likely if 3 * steps[step] >= most), default=1.2)


def _blocks(page: list[Line], leading: float) -> Iterator[list[Line]]:
    """Runs of lines in one size of type, each just under the last."""
    start = 0
    for number, (a, b) in enumerate(pairwise(page), 1):
        step = (a.y - b.y) / a.size
        is_under = 0 < step <= LOOSEST * max(leading, 1.2) and 0.85 < a.size / b.size < 1.18
        if not is_under:
            yield page[start:number]
            start = number
    if page:
        yield page[start:]


def _start(line: Line) -> float:
    return -line.right if line.is_right_to_left else line.left


def _end(line: Line) -> float:
    return -line.left if line.is_right_to_left else line.right


def _margins(page: list[Line]) -> dict[float, float]:
    """For each band in which lines start, how far the longest reaches."""
    margins: dict[float, float] = {}
    for line in page:
        band, end = _start(line) // BAND, _end(line)
        margins[band] = max(end, margins.get(band, end))
    return margins


def _margin(block: list[Line], margins: dict[float, float]) -> float:
    """Where the block's lines wrap. Unless several of them show that, its neighbours must."""
    longest = max(block, key=lambda line: line.right - line.left) if len(block) > 1 else block[0]
    end, start = _end(longest), _start(longest)
    near = end - 0.12 * (end - start)
    if len(block) < 2 or sum([_end(line) > near for line in block]) < max(2, len(block) / 2):
        band = start // BAND
        end = max(margins.get(band - 1, end), margins.get(band, end), margins.get(band + 1, end))
    return max(end, start + NARROWEST * longest.size)


def _is_full(line: Line, following: Line, margin: float) -> bool:
    """Whether the first word of the next line would not have fitted on this one."""
    word = 2 if _UNSPACED.match(following.text) else len(following.text.partition(" ")[0]) + 2
    return _end(line) + word * (line.right - line.left) / len(line.text) + line.size >= margin


def _within_block(a: Line, b: Line, margin: float, is_first: bool) -> str:
    if a.text[-1] in HYPHENS:
        return "-\n" if b.has_cells else "\x02"
    if b.has_cells or (a.has_cells and _start(b) < _start(a) + a.size):
        return "\n"
    if ITEM_MARK.match(b.text) and (a.text.endswith(_SENTENCE_END) or not b.text[0].isalnum()):
        return "\n"
    is_indented = _start(b) - _start(a) > INDENT * a.size
    if is_indented and not is_first and a.text.endswith(_SENTENCE_END):
        return "\n\n"
    if a.text[-1].isdigit() and b.text[-1].isdigit():  # A table of figures or of contents.
        return "\n"
    return _space(a, b) if _is_full(a, b, margin) else "\n"


def _between_blocks(a: Line, b: Line, margin: float) -> str:
    """A sentence may run on into the next column or page, or past a line that stands tall."""
    is_next_column = b.y > a.y and b.right - b.left > 0.8 * (a.right - a.left)
    goes_on = b.text[0].isalpha() and not b.text[0].isupper()
    runs_on = (goes_on or (is_next_column and a.text[-1].islower())) and 0.9 < a.size / b.size < 1.1
    if a.text[-1] in HYPHENS:
        return "\x02" if runs_on else "-\n\n"
    if not runs_on or a.has_cells or b.has_cells or a.text.endswith(_SENTENCE_END):
        return "\n\n"
    is_near = a.y - b.y < WIDEST_LEADING * a.size
    return _space(a, b) if is_near and _is_full(a, a, margin) else "\n\n"


def _space(a: Line, b: Line) -> str:
    if a.text[-1] in "-–/" and a.text[-2:-1].isalnum():
        return ""
    return "" if _UNSPACED.match(a.text[-1]) and _UNSPACED.match(b.text) else " "


class _Hyphens:
    """Whether a hyphen at a line's end is part of its word, by the document's own spelling."""

    def __init__(self, text: str) -> None:
        self._text = text

    def resolved(self) -> str:
        return _BROKEN_WORD.sub(self._mended, self._text)

    @cached_property
    def _words(self) -> set[str]:
        chunks = (chunk for chunk in set(self._text.lower().split()) if "\x02" not in chunk)
        return set(_WORD.findall(" ".join(chunks)))

    def _mended(self, found: re.Match[str]) -> str:
        before = _LAST_WORD.search(self._text, max(0, found.start() - 40), found.start())
        head, tail = before[0] if before else "", found[1]
        first, second = head.lower(), tail.lower()
        if first + second in self._words:
            return tail
        is_kept = (
            f"{first}-{second}" in self._words
            or not (head[-1:].isalpha() and tail[:1].isalpha())
            or head[-1].isupper() != tail[0].isupper()
            or all(len(half) > 3 and half in self._words for half in (first, second))
        )
        return f"-{tail}" if is_kept else tail
