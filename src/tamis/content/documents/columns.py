"""Putting in order the columns of a PDF page that were drawn row by row.

Most writers draw one column after another, and their order is then left alone.
"""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from tamis.content.documents.glyphs import Line

FEWEST_ROWS = 3
# What tells a column of prose from a column of a table: its width in ems, how its width compares
# with its neighbour's, and the share of its lines that run on into the next.
NARROWEST, LEAST_BALANCE, LEAST_FLOW = 10, 0.6, 0.5
MOST_GUTTERS = 8


def in_reading_order(lines: list[Line]) -> list[Line]:
    for gutter in _gutters(lines):
        lines = [line for band in _bands(lines, gutter) for line in _parted(band, gutter)]
    return lines


def _bands(lines: list[Line], gutter: int) -> list[list[Line]]:
    """A line that crosses the gutter, such as a heading, ends the columns above it."""
    return [[*band] for _, band in groupby(lines, lambda line: line.left < gutter < line.right)]


def _gutters(lines: list[Line]) -> list[int]:
    """Places that the text keeps jumping across, just inside the edge where a column begins."""
    jumps = Counter[int]()
    for a, b in pairwise(lines):
        if abs(a.y - b.y) < 1.5 * a.size:
            if b.is_right_to_left and b.right < a.left:
                jumps[round(b.right + b.size / 2)] += 1
            elif b.left > a.right and not b.is_right_to_left:
                jumps[round(b.left - b.size / 2)] += 1
    return sorted(x for x, count in jumps.most_common(MOST_GUTTERS) if count >= FEWEST_ROWS)


def _parted(lines: list[Line], gutter: float) -> list[Line]:
    sides = [line.left >= gutter for line in lines]
    if sum(a != b for a, b in pairwise(sides)) < 2 * FEWEST_ROWS - 1:
        return lines
    left = [line for line in lines if line.left < gutter]
    right = [line for line in lines if line.left >= gutter]
    widths = [median(line.right - line.left for line in side) for side in (left, right)]
    if min(widths) < max(NARROWEST * lines[0].size, LEAST_BALANCE * max(widths)):
        return lines
    if not (_flows(left) and _flows(right)):
        return lines
    is_backward = 2 * sum(line.is_right_to_left for line in lines) > len(lines)
    return right + left if is_backward else left + right


def _flows(lines: list[Line]) -> bool:
    starts = [line.text[:1] for line in lines]
    return sum(s.isalpha() and not s.isupper() for s in starts) >= LEAST_FLOW * len(lines)
