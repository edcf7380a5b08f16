"""Running heads and page numbers: what a PDF's pages repeat at one height, apart from the text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter

from tamis.content.documents.glyphs import Line

MOST_ROWS, MOST_NUMBERS = 2, 8
# The least distance to the text's nearest baseline, in ems, and the largest type beside the text's.
CLEARANCE, LARGEST = 1.6, 1.15
# At a height where this share of the rows repeat, the rest are heads too, of one-page chapters.
LEAST_REPEATED = 0.6

_NUMBER = re.compile(r"\d{1,5}")
_OUTER_NUMBER = re.compile(r"(?:^| )(?:\d+|[ivxlc]+)$|^\d+ ")
_ROMAN = re.compile(r"^[ivxlc]+\b|\b[ivxlc]+$")


@dataclass(slots=True)
class _Row:
    page: int
    lines: list[Line]
    wordings: set[str]


def remove_running_heads(pages: list[list[Line]]) -> list[str]:
    """Take them out of `pages`, and give what they say."""
    sizes = defaultdict[int, int](int)
    for line in chain.from_iterable(pages):
        sizes[round(line.size)] += len(line.text)
    largest = LARGEST * max(sizes, key=sizes.__getitem__, default=0) + 0.5
    heights = defaultdict[int, list[_Row]](list)
    for number, page in enumerate(pages):
        for lines in _outer_rows(page):
            if all(line.size <= largest for line in lines):
                heights[round(lines[0].y)].append(_Row(number, lines, _wordings(lines, number)))
    heads: dict[str, None] = {}
    for rows in heights.values():
        counts = Counter(wording for row in rows for wording in row.wordings)
        repeated = [row for row in rows if any(counts[each] > 1 for each in row.wordings)]
        if len(repeated) < max(2, len(pages) / 4):
            continue
        for row in rows if len(repeated) >= LEAST_REPEATED * len(rows) else repeated:
            gone = set(map(id, row.lines))
            # A page that has nothing else keeps it.
            if rest := [line for line in pages[row.page] if id(line) not in gone]:
                pages[row.page] = rest
                heads |= dict.fromkeys(_OUTER_NUMBER.sub("", line.text) for line in row.lines)
    return [head for head in heads if head]


def _outer_rows(page: list[Line]) -> Iterator[list[Line]]:
    """The first and the last rows, if a clear space parts them from the rest."""
    rows: list[list[Line]] = []
    for line in sorted(page, key=attrgetter("y")):
        if rows and line.y - rows[-1][0].y < line.size / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    taken = set[int]()
    for inward in (rows, rows[::-1]):
        for count in range(min(MOST_ROWS, len(rows) - 1), 0, -1):
            outer, inner = inward[count - 1][0], inward[count][0]
            if abs(outer.y - inner.y) > CLEARANCE * outer.size:
                yield from (row for row in inward[:count] if id(row) not in taken)
                taken.update(map(id, inward[:count]))
                break


def _wordings(lines: list[Line], page: int) -> set[str]:
    """Its text, and how far each of its numbers is from the page's.

    So "Page 2" repeats "Page 1", but "Total: 340" does not repeat "Total: 120".
    """
    text = " ".join(line.text for line in sorted(lines, key=lambda line: line.left))
    wordings = {_ROMAN.sub("#", text)}
    for number in islice(_NUMBER.finditer(text), MOST_NUMBERS):
        wordings.add(f"page {int(number[0]) - page:+}")
    return wordings
