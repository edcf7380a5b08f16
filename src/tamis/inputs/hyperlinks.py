"""Cells that are hyperlinks, whose text says nothing of where they lead."""

import io
import re
import warnings
import zipfile

MOST_ROWS, MOST_COLUMNS = 100_000, 26

_WRITTEN = re.compile(
    r"""=\s*HYPERLINK\(\s*"(https?://[^"]+)".*"""
    r"|(?:(?:[-*•]|\d+[.)]) )?\[[^\]]*\]\((https?://\S+)\)"
    r"""|<a\s[^>]*?href=["'](https?://[^"']+)["'].*""",
    re.IGNORECASE,
)


def written_target(text: str) -> str:
    """The address of a link that is written as a formula, as Markdown or as HTML, or the text."""
    found = _WRITTEN.fullmatch(text)
    return next(filter(None, found.groups())) if found else text


def workbook_targets(data: bytes, sheet: str) -> dict[tuple[int, int], str]:
    """The web addresses behind an Excel sheet's cells, by row from 1 and column from 0."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = (name for name in book.namelist() if name.startswith("xl/worksheets/"))
        if not any(b"hyperlink" in book.read(name).lower() for name in parts):
            return {}
    import openpyxl  # Calamine, which is far quicker, does not read links.

    with warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(io.BytesIO(data))[sheet]
    # One formatted cell in a far corner would have every cell up to it made.
    rows = cells.iter_rows(1, min(cells.max_row, MOST_ROWS), 1, min(cells.max_column, MOST_COLUMNS))
    targets = {}
    for cell in (cell for row in rows for cell in row):
        link = cell.hyperlink
        target = (link and link.target) or written_target(str(cell.value))
        if target.lower().startswith(("http://", "https://")):
            targets[cell.row, cell.column - 1] = target
    return targets
