"""A page as a row of text blocks, and the boxes that hold them."""

import re
from dataclasses import dataclass, field
from itertools import islice

from turbohtml import Element, Text

from tamis.content.main_text.marks import (
    BLOCK_TAGS,
    CODE,
    CONTROL,
    HEADING,
    LONGEST_NAMES,
    NAMES,
    PARAGRAPH,
    ROW,
    TIGHT,
    declared_marks,
    profile,
)
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome

MOST_BOXES = 250_000
LONGEST_ROW = 2000

_LINK, _BOLD, _TIME, _LITERAL, _CELLS, _PREFORMATTED = (1 << bit for bit in range(6))
_INLINE_TAGS = {
    **dict.fromkeys("span em i u font small sup sub abbr cite img input wbr".split(), 0),
    **dict.fromkeys("code kbd samp tt var formula".split(), _LITERAL),
    "a": _LINK,
    "b": _BOLD,
    "strong": _BOLD,
    "time": _TIME,
}
_BREAKS = (*BLOCK_TAGS.keys() - {"td", "th", "button", "label"}, "br")
_PLAIN_BOXES = frozenset(tag for tag, marks in BLOCK_TAGS.items() if not marks & CONTROL)
_LONG_CELLS = frozenset("table pre h1 h2 h3 h4 ul ol".split())
# Until a block is whole, these stand for a line break and the start of a cell. The parser lets no
# NUL into a text.
_NEW_LINE, _NEW_CELL = "\0n", "\0c"
_SEAM = re.compile(r"[a-zà-ÿ\d%):!?,][A-ZÀ-Þ$€£]|\d\d|\.[A-Z]")
_INVISIBLE = " \n\t\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"


@dataclass(slots=True)
class Outline:
    """A block is a paragraph, a heading, an item or a row. A box is an element that holds blocks.

    Each field is a column. A box comes before those inside it, and the first is the body.
    """

    # Of the blocks.
    texts: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)  # The least box around each.
    linked: list[int] = field(default_factory=list)  # Characters in links.
    unlinked: list[int] = field(default_factory=list)
    bold: list[int] = field(default_factory=list)
    timed: list[int] = field(default_factory=list)  # Characters in <time>.
    within: list[int] = field(default_factory=list)  # The marks of its boxes, but for names.
    leaf_ends: list[int] = field(default_factory=list)  # Where its nodes end in `leaves`.
    leaves: list[Text] = field(default_factory=list)
    # Of the boxes.
    elements: list[Element] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # The class attribute.
    marks: list[int] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)  # A key for its tag and first class name.
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)  # Its first block.
    ends: list[int] = field(default_factory=list)  # The block after its last.

    def has_next_item(self, place: int) -> bool:
        """Whether the next block goes on with a list or a table that has one line to an item."""
        if place + 1 == len(self.texts):
            return False
        return bool(self.marks[self.owners[place]] & self.marks[self.owners[place + 1]] & TIGHT)


def outline_of(body: Element) -> Outline:
    walker = _Walker(declared_marks(body))
    walker.read(body, *walker.open_box(body, "body", 0, 0))
    walker.close_box(0, "body", 0)
    page, inherited = walker.page, [0]
    for own, parent in zip(page.marks[1:], page.parents[1:], strict=True):
        inherited.append(own & ~NAMES | inherited[parent])
    page.within = [inherited[box] for box in page.owners]
    return page


class _Walker:
    """The one walk over the tree. `parts` and the counts are of the block that is being read."""

    def __init__(self, declared: dict[Element, int]) -> None:
        self.page, self.declared = Outline(), declared
        self.parts: list[str] = []
        self.linked = self.bold = self.timed = 0
        self.at_seam = False

    def open_box(self, element: Element, tag: str, parent: int, style: int) -> tuple[int, int]:
        """Give the box's number and the style of its text."""
        page = self.page
        box, start = len(page.elements), len(page.texts)
        if box > MOST_BOXES or start > MOST_BOXES:
            raise UnreadableError(Outcome.TOO_LARGE, f"over {MOST_BOXES:,} blocks of text")
        names = (element.attr("class") or "")[:LONGEST_NAMES]
        if (marks := BLOCK_TAGS.get(tag)) is None:
            marks, names = 0, f"{names} {tag[:LONGEST_NAMES]}"
        elif marks & CODE:
            style |= _PREFORMATTED | _LITERAL
        elif marks & ROW and _is_data(element):
            style |= _CELLS
        named, step = profile(tag, names)
        page.elements.append(element)
        page.names.append(names)
        page.marks.append(marks | named | self.declared.get(element, 0))
        page.steps.append(step)
        page.parents.append(parent)
        page.starts.append(start)
        page.ends.append(0)
        return box, style

    def close_box(self, box: int, tag: str, style: int) -> None:
        page = self.page
        if self.parts:
            self.end_block(box, style)
        page.ends[box] = len(page.texts)
        if len(page.texts) == page.starts[box] and box:
            del page.elements[box], page.names[box], page.marks[box], page.steps[box]
            del page.parents[box], page.starts[box], page.ends[box]
        elif tag == "ol":
            _number_items(page, box)

    def read(self, element: Element, box: int, style: int) -> None:
        """This alone recurses, once a level, and the parser nests no deeper than 512 levels."""
        parts, follows_element = self.parts, False
        for child in element:
            if type(child) is Text:
                data, follows_element = child.data, False
                if not parts and data.isspace() and not style & _PREFORMATTED:
                    continue
                if self.at_seam:
                    # Style sheets set apart what the markup runs together: <b>Size</b><b>XL</b>.
                    self.at_seam = False
                    if parts and not style & _LITERAL and _SEAM.match(parts[-1][-1:] + data[:1]):
                        child.data = data = f" {data}"
                parts.append(data)
                self.page.leaves.append(child)
                if style & _LINK:
                    self.linked += len(data.strip())
                if style & (_BOLD | _TIME):
                    self.bold += len(data) if style & _BOLD else 0
                    self.timed += len(data) if style & _TIME else 0
            elif type(child) is not Element:
                continue
            elif (inner := _INLINE_TAGS.get(tag := child.tag)) is None:
                follows_element = True
                if tag == "br":
                    parts.append("\n" if style & _PREFORMATTED else _NEW_LINE)
                elif tag not in _PLAIN_BOXES and not _is_box(tag, self.page.marks[box], parts):
                    self.at_seam = True
                    self.read(child, box, style)
                elif style & (_PREFORMATTED | _CELLS):
                    parts += filter(None, [_separator(child, parts, style)])
                    self.read(child, box, style)
                else:
                    if parts:
                        self.end_block(box, style)
                    if len(child):
                        own, own_style = self.open_box(child, tag, box, style)
                        self.read(child, own, own_style)
                        self.close_box(own, tag, own_style)
            else:
                self.at_seam, follows_element = self.at_seam or follows_element, True
                if inner == _LINK and self.page.marks[box] & HEADING:
                    inner *= (child.attr("href") or "#")[0] != "#"
                elif inner == _LINK and "href" not in child.attrs:
                    inner = 0
                self.read(child, box, style | inner)
                self.at_seam = False

    def end_block(self, box: int, style: int) -> None:
        page, raw = self.page, "".join(self.parts)
        self.parts.clear()
        text = raw.rstrip().lstrip("\n") if style & _PREFORMATTED else _collapsed(raw)
        if text.strip(_INVISIBLE):
            page.texts.append(text)
            page.owners.append(box)
            page.linked.append(self.linked)
            page.unlinked.append(max(0, len(text) - self.linked))
            page.bold.append(self.bold)
            page.timed.append(self.timed)
            page.leaf_ends.append(len(page.leaves))
        self.linked = self.bold = self.timed = 0


def _is_box(tag: str, around: int, parts: list[str]) -> bool:
    """A button or a custom element is a word where it stands in a sentence, and else a box."""
    if around & (PARAGRAPH | HEADING | CODE):
        return False
    return tag in BLOCK_TAGS or ("-" in tag and not parts)


def _separator(element: Element, parts: list[str], style: int) -> str:
    """What a box adds inside a block that it does not end: code, or a table's row."""
    if style & _CELLS:
        return _NEW_CELL if element.tag in ("td", "th") else " "
    is_at_start = not parts or parts[-1].endswith("\n")
    is_blank = not any(element.strings)
    return "\n" * ((not is_at_start) + (is_blank and not element.select_one("br")))


def _is_data(row: Element) -> bool:
    """Whether a table's row reads as one line. Otherwise the table only lays the page out."""
    most = sum(type(cell) is Element for cell in row)
    breaks = [inner.tag for inner in islice(row.iter_elements(_BREAKS), 2 * most + 1)]
    if most < 2 or len(breaks) > 2 * most or not _LONG_CELLS.isdisjoint(breaks):
        return False
    return not breaks or len(row.text) < LONGEST_ROW


def _collapsed(raw: str) -> str:
    if raw.isprintable() and "  " not in raw:
        return raw.strip()
    if len(raw) > 1_000_000:  # A list of all its words would take twenty times the memory.
        text = " ".join([" ".join(part.split()) for part in re.findall(r"(?s).{1,99999}\S*", raw)])
    else:
        text = " ".join(raw.split())
    if "\0" not in text:
        return text
    if _NEW_CELL in text:
        cells = text.replace(_NEW_LINE, " ").split(_NEW_CELL)[1:]
        return "\t".join([" ".join(cell.split()) for cell in cells]).rstrip()
    return "\n".join(filter(None, map(str.strip, text.split(_NEW_LINE))))


def _number_items(page: Outline, box: int) -> None:
    start = page.elements[box].attr("start") or ""
    number = int(start) if start.isdecimal() and len(start) < 9 else 1
    for inner in range(box + 1, len(page.elements)):
        if page.parents[inner] == box and page.elements[inner].tag == "li":
            first = page.starts[inner]
            if not page.marks[page.owners[first]] & CODE and not page.texts[first][0].isdigit():
                page.texts[first] = f"{number}. {page.texts[first]}"
            number += 1
