"""The one walk over a page's tree, which cuts its text into blocks. It is written for speed."""

import re
from bisect import bisect_left
from itertools import accumulate
from operator import or_
from typing import Any

from turbohtml import Element, Text
from turbohtml.clean import collapse_whitespace_node

from tamis.content.main_text.marks import (
    ARTICLE,
    ASIDE,
    BLOCK_TAGS,
    BOLD,
    CODE,
    CONTROL,
    DIALOG,
    FOOTER,
    HEADER,
    HEADING,
    MAIN,
    NAV,
    PARAGRAPH,
    ROW,
    TIME,
    declared_marks,
    declaring,
    is_named_menu,
    profiles,
)
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.shapes import is_data, menu_text
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome

LEAST_SWALLOWED = 1500
MOST_NUMBERED = 10_000
MOST_BLOCKS = 400_000

# The style of a piece of text. Those from `_LINK` up call for a look at each piece.
_LITERAL, _CELLS, _PREFORMATTED, _NO_MENU, _LINK, _BOLD, _TIME, _WITH_LEAVES = (
    1 << bit for bit in range(8)
)
_ONE_BLOCK = _CELLS | _PREFORMATTED
_ALL_READ = -1
_BOX_COLUMNS, _BLOCK_COLUMNS = 5, 5
_INLINE_TAGS = {
    **dict.fromkeys("span em i u font small sup sub abbr cite img input wbr".split(), 0),
    **dict.fromkeys("code kbd samp tt var formula".split(), _LITERAL),
    "a": _LINK,
    "b": _BOLD,
    "strong": _BOLD,
    "time": _TIME,
}
_BOX_TAGS = frozenset(tag for tag, marks in BLOCK_TAGS.items() if not marks & CONTROL)
_MENUS = NAV | FOOTER | DIALOG
_SPECIAL = CODE | ROW | HEADER | _MENUS
_SWALLOWERS = NAV | FOOTER | HEADER | ASIDE | CONTROL
_NOT_IN_MENUS = "h1,main,article,table,pre,time,blockquote"
_NOT_IN_PLAIN_CODE = ":not(span,code,em,i)"
# Until a block is whole, these stand for a line break and the start of a cell. The parser lets no
# NUL into a text.
_NEW_LINE, _NEW_CELL = "\0n", "\0c"
_SEAM = re.compile(r"[a-zà-ÿ\d%):!?,][A-ZÀ-Þ$€£]|\d\d")
_WORD_END = re.compile(r"[a-z]{4}:?$")
_INVISIBLE = " \n\t\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"


def _stand_apart(before: str, after: str) -> bool:
    """A dot parts two sentences, but not the halves of a name such as asyncio.Queue."""
    if before.endswith("."):
        return after[:1].isupper() and " " in before.strip()
    if after[:1].isdigit() and _WORD_END.search(before[-5:]):
        return True
    return bool(_SEAM.match(before[-1:] + after[:1]))


def outline_of(body: Element, with_leaves: bool = False) -> Outline:
    collapse_whitespace_node(body)
    walk = _Walk(body)
    walk.read(body, 0, 0, _WITH_LEAVES * with_leaves)
    walk.end_block(0, 0, 0)
    walk.ends[0] = len(walk.texts)
    elements, tags, marks, parents, starts = (
        walk.boxes[column::_BOX_COLUMNS] for column in range(_BOX_COLUMNS)
    )
    names, named, kinds = profiles(elements, tags, parents)
    boxes = [
        elements,
        names,
        list(map(or_, marks, named, strict=True)),
        kinds,
        parents,
        starts,
        walk.ends,
    ]
    blocks = [walk.blocks[column::_BLOCK_COLUMNS] for column in range(_BLOCK_COLUMNS)]
    columns: list[Any] = [walk.leaves, *boxes, walk.texts, *blocks]
    return _unswallowed(Outline(*columns))


def _unswallowed(page: Outline) -> Outline:
    """A menu or a header that holds nearly all of a page's text was only never closed."""
    sums = [0, *accumulate(page.unlinked)]
    if sums[-1] < LEAST_SWALLOWED:
        return page
    middle = bisect_left(sums, sums[-1] / 2) - 1
    box = page.owners[middle] if page.within[middle] & _SWALLOWERS else 0
    while box:
        start, end = page.starts[box], page.ends[box]
        if (false := page.marks[box] & _SWALLOWERS) and sums[end] - sums[start] > 0.8 * sums[-1]:
            page.marks[box] ^= false
            page.within[start:end] = [
                own if own & NAV and not size else own & ~false
                for own, size in zip(page.within[start:end], page.unlinked[start:end], strict=True)
            ]
        box = page.parents[box]
    return page


class _Walk:
    """`boxes` and `blocks` hold an `Outline` row after row. `parts` is the block being read."""

    def __init__(self, body: Element) -> None:
        self.declaring = declaring(body)
        self.boxes: list[Any] = [body, "body", 0, 0, 0]
        self.ends = [0]
        self.texts: list[str] = []
        self.blocks: list[int] = []
        self.leaves: list[Text] = []
        self.parts: list[str] = []
        self.linked = self.bold = self.timed = 0
        self.at_seam = False

    def read(self, element: Element, box: int, within: int, style: int) -> None:
        """This recurses once a level, and the parser nests no deeper than 512 levels."""
        parts, follows_element = self.parts, False
        for child in element:
            if type(child) is Text:
                follows_element = False
                if (data := child.data) != " " or parts or style & _PREFORMATTED:
                    if style == _LINK and not self.at_seam:
                        self.linked += len(data.strip())
                    elif style >= _LINK or self.at_seam:
                        data = self.styled(child, data, style)
                    parts.append(data)
            elif type(child) is not Element:
                pass
            elif (tag := child.tag) in _INLINE_TAGS:
                if follows_element and parts:
                    self.at_seam = True
                inner, follows_element = _INLINE_TAGS[tag], True
                if inner == _LINK and (within & HEADING or "href" not in child.attrs):
                    inner *= (child.attr("href") or "#")[0] != "#"
                if len(child):
                    self.read(child, box, within, style | inner)
            elif tag == "br":
                parts.append("\n" if style & _PREFORMATTED else _NEW_LINE)
            elif tag not in _BOX_TAGS and not _is_box(tag, within, parts):
                self.at_seam = follows_element = bool(parts)
                self.read(child, box, within, style)
            elif style and style & _ONE_BLOCK:
                if style & _CELLS:
                    parts.append(_NEW_CELL if tag in ("td", "th") else " ")
                elif breaks := _line_breaks(child, parts):
                    parts.append(breaks)
                self.read(child, box, within, style)
            else:
                if parts:
                    self.end_block(box, within, style)
                if not len(child):
                    continue
                if tag == "p" and not child.attrs:  # The commonest element needs no box.
                    inside = within | PARAGRAPH
                    if style or len(child) > 1 or type(leaf := child[0]) is not Text:
                        self.read(child, box, inside, style)
                    else:
                        parts.append(leaf.data)
                    self.end_block(box, inside, style)
                    continue
                marks, ends, inner = BLOCK_TAGS.get(tag, 0), self.ends, style
                if child in self.declaring:
                    marks |= declared_marks(child)
                own, start, inside = len(ends), len(self.texts), within | marks if marks else within
                self.boxes += (child, tag, marks, box, start)
                ends.append(0)
                if (marks and marks & _SPECIAL) or tag == "ul":
                    inner = self.special(child, own, marks, inside, style)
                if inner != _ALL_READ:
                    self.read(child, own, inside, inner)
                    if parts:
                        self.end_block(own, inside, inner)
                ends[own] = end = len(self.texts)
                if end == start:
                    del self.boxes[-_BOX_COLUMNS:], ends[own]
                elif tag == "ol" and len(ends) - own < MOST_NUMBERED:
                    self.number_items(own)

    def styled(self, leaf: Text, data: str, style: int) -> str:
        if style & _LINK:
            self.linked += len(data.strip())
        if style & _BOLD:
            self.bold += len(data)
        if style & _TIME:
            self.timed = TIME
        if style & _WITH_LEAVES:
            self.leaves.append(leaf)
        if self.at_seam:
            # Style sheets set apart what the markup runs together: <b>Size</b><b>XL</b>.
            self.at_seam, parts = False, self.parts
            if parts and not style & _LITERAL and _stand_apart(parts[-1], data):
                leaf.data = data = f" {data}"
        return data

    def end_block(self, box: int, within: int, style: int) -> None:
        text = "".join(parts := self.parts)
        if style and style & _PREFORMATTED:
            text = text.replace("\xa0", " ").rstrip().lstrip("\n")
        elif "\xa0" in (text := text.strip()) or "\0" in text or (len(parts) > 1 and "  " in text):
            text = _collapsed(text)
        parts.clear()
        if (size := len(text)) > 9 or text.strip(_INVISIBLE):
            if len(self.texts) + box > MOST_BLOCKS:
                raise UnreadableError(Outcome.TOO_LARGE, f"over {MOST_BLOCKS:,} blocks and boxes")
            if self.bold or self.timed:
                within |= BOLD * (2 * self.bold > size) | self.timed
            linked = self.linked if self.linked < size else size
            self.texts.append(text)
            self.blocks += (box, within, linked, size - linked, len(self.leaves))
        elif self.leaves:
            del self.leaves[self.blocks[-1] if self.blocks else 0 :]
        self.linked = self.bold = self.timed = 0

    def special(self, element: Element, box: int, marks: int, within: int, style: int) -> int:
        """The style in a box that is not read as others are. A menu is read here, as one block."""
        if marks & CODE:
            if style or element.select_one(_NOT_IN_PLAIN_CODE):
                return style | _PREFORMATTED | _LITERAL
            # A highlighter wraps each word in an element of its own.
            self.parts.append(element.text)
            self.end_block(box, within, _PREFORMATTED)
            return _ALL_READ
        if marks & ROW:
            return style | _CELLS * is_data(element)
        is_menu = bool(marks & _MENUS or (marks & HEADER and not within & (MAIN | ARTICLE)))
        if style & _NO_MENU or not (is_menu or is_named_menu(element)):
            return style
        if element.select_one(_NOT_IN_MENUS):
            return style
        if not (text := menu_text(element, is_menu)):
            return style | _NO_MENU
        if style & _WITH_LEAVES:
            self.leaves += [node for node in element.descendants if type(node) is Text]
        self.texts.append(text)
        self.blocks += (box, within | NAV, len(text), 0, len(self.leaves))
        return _ALL_READ

    def number_items(self, box: int) -> None:
        rows = self.boxes[box * _BOX_COLUMNS :]
        start = rows[0].attr("start") or ""
        number = int(start) if start.isdecimal() and len(start) < 9 else 1
        for element, parent, first in zip(*(rows[n::_BOX_COLUMNS] for n in (0, 3, 4)), strict=True):
            if parent == box and element.tag == "li":
                is_code = self.blocks[first * _BLOCK_COLUMNS + 1] & CODE
                if not (is_code or self.texts[first][0].isdigit()):
                    self.texts[first] = f"{number}. {self.texts[first]}"
                number += 1


def _is_box(tag: str, within: int, parts: list[str]) -> bool:
    """A button or a custom element is a word where it stands in a sentence, and else a box."""
    if within & (PARAGRAPH | HEADING | CODE):
        return False
    return tag in BLOCK_TAGS or ("-" in tag and not parts)


def _line_breaks(element: Element, parts: list[str]) -> str:
    """What a box adds inside a block of code, which it does not end."""
    is_at_start = not parts or parts[-1].endswith("\n")
    is_blank_line = not any(element.strings) and not element.select_one("br")
    return "\n" * ((not is_at_start) + is_blank_line)


def _collapsed(raw: str) -> str:
    text = raw.replace("\xa0", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    if "\0" not in text:
        return text
    if _NEW_CELL in text:
        cells = text.replace(_NEW_LINE, " ").split(_NEW_CELL)[1:]
        return "\t".join([" ".join(cell.split()) for cell in cells]).rstrip()
    return "\n".join(filter(None, map(str.strip, text.split(_NEW_LINE))))
