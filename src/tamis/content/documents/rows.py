"""Lines of a PDF that stand side by side, and were not taken for columns, make one row."""

import re
from dataclasses import replace
from itertools import pairwise

from tamis.content.documents.glyphs import Line

# In ems: the least gap between cells, and how much the spaces of a justified line may differ.
CELL_GAP, UNEVENNESS = 1.2, 0.3

# What stands for a hyphen at the end of a line.
HYPHENS = "\x02\ufffe\xad"
ITEM_MARK = re.compile(r"[•◦▪■●○‣·*\uf0a7\uf0b7]|(?:[-–]|\(?(?:\d{1,2}|[a-z])[.)]|\[\d+\])(?: |$)")


def whole_rows(page: list[Line]) -> list[Line]:
    rows: list[list[Line]] = []
    for line in page:
        if rows and abs((last := rows[-1][-1]).y - line.y) <= max(last.size, line.size) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_merged(row) if len(row) > 1 else row[0] for row in rows]


def _merged(row: list[Line]) -> Line:
    texts = [f"{each.text[:-1]}-" if each.text[-1] in HYPHENS else each.text for each in row[:-1]]
    return replace(
        max(row, key=lambda line: len(line.text)),
        text=" ".join([*texts, row[-1].text]),
        left=min(line.left for line in row),
        right=max(line.right for line in row),
        has_cells=_has_cells(row[1:] if ITEM_MARK.fullmatch(row[0].text) else row),
    )


def _has_cells(row: list[Line]) -> bool:
    """A justified line may have wide gaps too, but then between all its words, and all alike."""
    gaps = [max(b.left - a.right, a.left - b.right) / a.size for a, b in pairwise(row)]
    is_even = len(gaps) > 1 and max(gaps) - min(gaps) < UNEVENNESS
    is_justified = is_even and not any(" " in line.text for line in row)
    return max(gaps, default=0) > CELL_GAP and not is_justified
