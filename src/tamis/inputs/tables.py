"""Rows of text from a table as people save it: CSV with any separator, lines, or a workbook."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from tamis.errors import UsageError
from tamis.inputs.hyperlinks import written_target
from tamis.inputs.workbooks import WORKBOOKS, sheet_names, sheet_rows

LARGEST_FILE = 200 * 2**20

Row = tuple[int, list[str]]

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202c\x1a"))
_ONE_ADDRESS = re.compile(
    r"(?!.*(?:/[,;|]|[,;|](?:https?://|www\.|$)))(?:\w++://)?+[^\s/,;|]++/\S+"
)
_DECIMAL = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?%?", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(?:N/A|DIV/0!|NAME\?|(?:NULL|NUM|REF|VALUE|SPILL|CALC)!)")
_RULE = re.compile(r"[-=:]{3,}")

log = logging.getLogger("tamis")


def read_text(path: Path) -> str:
    from tamis.content.html import plain_text

    text = plain_text(_read_bytes(path), "")
    if "\0" in text:
        raise UsageError(f"{path} is not a text file. Save it as CSV or as plain text.")
    return text.translate(_INVISIBLE).replace("\r\n", "\n").replace("\r", "\n")


def choose_sheet(path: Path, fits: Callable[[list[Row]], bool]) -> str | None:
    """Of several, the first. If that has one column it may be a cover, so the first that `fits`."""
    names = sheet_names(path, _read_bytes(path)) if path.suffix.lower() in WORKBOOKS else []
    if len(names) < 2:
        return None
    chosen = names[0]
    if all(sum(map(bool, row)) == 1 for _, row in read_rows(path)):
        chosen = next((name for name in names if fits(read_rows(path, name, links=True))), chosen)
    log.info("Only the sheet %r of %s is read.", chosen, path)
    return chosen


def read_rows(
    path: Path,
    sheet: str | None = None,
    *,
    may_be_list: bool = False,
    links: bool = False,
    breaks: bool = False,
) -> list[Row]:
    """The rows that hold something, with their line numbers. Lines that start with # are notes.

    A file that `may_be_list` is not split at the commas inside its addresses, unless it is a .csv.
    With `links`, a cell that is a hyperlink gives its address, unless it shows one. With `breaks`,
    a cell keeps its line breaks.
    """
    suffix = path.suffix.lower()
    is_list = may_be_list and suffix != ".csv"
    if suffix in WORKBOOKS:
        cells = sheet_rows(path, _read_bytes(path), sheet, links)
    else:
        cells = _delimited(path, is_list)
    read = written_target if links else str
    rows = ((line, [read(_trimmed(cell, breaks)) for cell in row]) for line, row in cells)
    return [(line, row) for line, row in rows if any(row) and not _is_note(row)]


def _trimmed(text: str, breaks: bool) -> str:
    if not breaks:
        return " ".join(text.split())
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _is_note(row: list[str]) -> bool:
    """Or a rule under a header. A lone # before other cells heads a column of row numbers."""
    if (row[0] == "#" and any(row[1:])) or _FORMULA_ERROR.fullmatch(row[0]):
        return False
    return row[0].startswith(("#", "```")) or all(map(_RULE.fullmatch, filter(None, row)))


def find_header(rows: list[Row], names: dict[str, set[str]]) -> tuple[dict[str, int], list[Row]]:
    """The columns of the first row that names two of `names`, and the rows below it.

    `names` gives the spellings of each column. With no such row, there are no columns.
    """
    for place, (_, row) in enumerate(rows[:20]):
        spelled = list(map(heading, row))
        columns = {
            name: next(n for n, cell in enumerate(spelled) if cell in spellings)
            for name, spellings in names.items()
            if spellings & set(spelled)
        }
        if len(columns) > 1:
            return columns, [each for each in rows[place + 1 :] if each[1] != row]
    return {}, rows


def heading(text: str) -> str:
    """Without case, accents or punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", " ", bare).strip().casefold()


def headings(spellings: str) -> set[str]:
    return set(map(heading, spellings.split(",")))


def composed(text: str) -> str:
    """One spelling for an accented letter, which some systems save as two characters."""
    return unicodedata.normalize("NFC", text)


def cell(row: list[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""


def refuse_errors(cells: Iterable[str], where: str) -> None:
    if error := next(filter(_FORMULA_ERROR.fullmatch, cells), None):
        raise UsageError(f"{where}: a formula has failed with {error}. Mend or clear its cell.")


def is_number(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def number(text: str, where: str) -> float:
    """A number with a decimal point or a decimal comma."""
    if not is_number(text):
        raise UsageError(f"{where}: {text[:40]!r} is not a number.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise UsageError(f"{where}: the comma in {text!r} could mean two things. Use a point.")
    return float(text.replace(",", ".").rstrip("%")) / (100 if text.endswith("%") else 1)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if path.stat().st_size > LARGEST_FILE else file.read(LARGEST_FILE + 1)
            if len(data) > LARGEST_FILE or file.read(1):
                raise UsageError(f"{path} is over the limit of {LARGEST_FILE >> 20} MB.")
            return data
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def _delimited(path: Path, is_list: bool) -> list[Row]:
    text = read_text(path)
    if declared := re.match(r'"?sep=([^"\n ])"?\n', text):
        text = text[declared.end() - 1 :]
    reader = csv.reader(
        io.StringIO(f"{text}\n\n"),
        delimiter=declared[1] if declared else _separator(text, is_list),
        skipinitialspace=True,
    )
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}.") from error
    if rows[-1][1]:  # The blank line that was added has become part of a cell.
        line = 1 + (rows[-2][0] if len(rows) > 1 else 0)
        raise UsageError(f"{path}, line {line}: a quotation mark is never closed.")
    return rows


def _separator(text: str, is_list: bool) -> str:
    """The mark that the most lines hold. A comma loses ties: it may be a decimal or a list's.

    Lines that are each one address have no separator, though an address may hold commas.
    """
    bare = re.sub(r'"[^"]*"', "", text[:100_000])
    lines = [line for line in bare.split("\n") if line.strip() and not line.startswith("#")]
    best = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    is_list = is_list or sum(best in line for line in lines) < 0.7 * len(lines)
    marked = [word for line in lines for word in line.strip().split(" ") if best in word]
    return "\x1f" if is_list and all(map(_ONE_ADDRESS.fullmatch, marked)) else best
