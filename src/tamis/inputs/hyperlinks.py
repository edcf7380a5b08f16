"""Cells that are hyperlinks, whose text says nothing of where they lead."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from tamis.errors import UsageError
from tamis.inputs.xls_formulas import hyperlink_formulas

MOST_ROWS, MOST_COLUMNS = 100_000, 26
# Stands in a cell whose formula works its address out.
COMPUTED = "=HYPERLINK(…)"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_WRITTEN = re.compile(
    r"""(?:of:)?=\s*HYPERLINK\(\s*"([^"]+)"\s*[,;)].*"""
    r"|(?:(?:[-*•]|\d+[.)]) )?\[[^\]]*\]\((https?://\S+)\)"
    r"""|<a\s[^>]*?href=["'](https?://[^"']+)["'].*""",
    re.IGNORECASE,
)
_FORMULA = re.compile(r"(?:of:)?=.*HYPERLINK\(", re.IGNORECASE)
# Unlike a place in the workbook, a file or a mailbox. A mistyped address counts, to be refused.
_TO_THE_WEB = re.compile(r"h+t+p+s*\W|www\.|[\w.-]+\.(?:com|org|net)(?:/|$)", re.IGNORECASE)


def written_target(text: str) -> str:
    """The address of a link that is written as a formula, as Markdown or as HTML, or the text."""
    if found := _WRITTEN.fullmatch(text):
        return next(filter(None, found.groups()))
    return COMPUTED if _FORMULA.match(text) else text


def refuse_computed(text: str, where: str) -> None:
    if text == COMPUTED:
        raise UsageError(
            f"{where}: Tamis cannot work out the address of a HYPERLINK formula."
            " Put the address itself in the cell."
        )


def workbook_targets(data: bytes, sheet: str) -> dict[tuple[int, int], str]:
    """The web addresses behind a sheet's cells, by row from 1 and column from 0."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        links = _in_xls(data, sheet)
    else:
        book = zipfile.ZipFile(io.BytesIO(data))
        links = _in_ods(book, sheet) if "content.xml" in book.namelist() else _in_xlsx(book, sheet)
    return {
        (line, column): target
        for line, column, target in links
        if target == COMPUTED or _TO_THE_WEB.match(target)
    }


def _in_xlsx(book: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int, str]]:
    parts = (name for name in book.namelist() if name.startswith("xl/worksheets/"))
    if not any(b"hyperlink" in book.read(name).lower() for name in parts):
        return
    import openpyxl  # Calamine, which is far quicker, does not read formulas.

    with warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(book.fp)[sheet]
    # One formatted cell in a far corner would have every cell up to it made.
    rows = cells.iter_rows(1, min(cells.max_row, MOST_ROWS), 1, min(cells.max_column, MOST_COLUMNS))
    for cell in (cell for row in rows for cell in row):
        link, formula = cell.hyperlink, str(cell.value) * (cell.data_type == "f")
        yield cell.row, cell.column - 1, (link and link.target) or written_target(formula)


def _in_xls(data: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), on_demand=True)
        links = book.sheet_by_name(sheet).hyperlink_list
        formulas = list(hyperlink_formulas(data, sheet))
    except Exception as error:  # It meets a damaged file with an error of any kind.
        raise ValueError(f"its hyperlinks are damaged ({error})") from error
    for row, column, address in formulas:
        yield row + 1, column, COMPUTED if address is None else address
    for link in links:
        for row in range(link.frowx, link.lrowx + 1) if link.type == "url" else ():
            yield row + 1, link.fcolx, link.url_or_path


def _in_ods(book: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Equal rows and equal cells are written once, with a count."""
    line, name = 1, None
    for event, part in ElementTree.iterparse(book.open("content.xml"), ("start", "end")):
        if (event, part.tag) == ("start", f"{_TABLE}table"):
            name = part.get(f"{_TABLE}name")
        if (event, part.tag) != ("end", f"{_TABLE}table-row"):
            continue
        if name == sheet:
            end, column = line + int(part.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in part:
                links = filter(None, (each.get(_HREF) for each in cell.iter()))
                target = next(links, "") or written_target(cell.get(f"{_TABLE}formula", ""))
                if target and column < MOST_COLUMNS:
                    yield from ((n, column, target) for n in range(line, min(end, MOST_ROWS + 1)))
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            line = end
        part.clear()
