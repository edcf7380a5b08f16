"""The cells of a workbook's sheet, as text."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.inputs.hyperlinks import COMPUTED, workbook_targets

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

# What zipfile and the readers of XML raise. RuntimeError is for a password or an unknown method.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    ValueError,
    SyntaxError,
)
_SHOWS_A_PLACE = re.compile(r"\S*\w[./\\]\w\S*")


def sheet_names(path: Path, data: bytes) -> list[str]:
    with _refusing_damage(path):
        return [name for name, _ in _filled_sheets(data)]


def sheet_rows(
    path: Path, data: bytes, sheet: str | None, links: bool
) -> list[tuple[int, list[str]]]:
    """With no `sheet`, the first."""
    with _refusing_damage(path):
        sheets = (each for each in _filled_sheets(data) if sheet in (None, each[0]))
        name, values = next(sheets, ("", []))
        targets = workbook_targets(data, name) if links and name else {}
    rows = {line: list(map(_shown, row)) for line, row in enumerate(values, 1)}
    for (line, column), target in sorted(targets.items()):
        row = rows.setdefault(line, [])  # A formula that was never computed has no value.
        row += [""] * (column + 1 - len(row))
        if target == COMPUTED:  # It may show its address, or be filled down past the last row.
            is_hidden = any(row) and not _SHOWS_A_PLACE.fullmatch(row[column])
        else:
            is_hidden = "://" not in row[column]
        row[column] = target if is_hidden else row[column]
    return sorted(rows.items())


def stands_out(path: Path, line: int) -> bool:
    """Whether an .xlsx file marks this row as a header: it is frozen, or bold unlike the next."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        import openpyxl

        # Calamine has read the cells, and a style that openpyxl cannot read says nothing.
        with suppress(*_DAMAGE, TypeError, OSError), warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(path)[next(_filled_sheets(path.read_bytes()))[0]]
            this, below = (any(c.value and c.font.b for c in sheet[n]) for n in (line, line + 1))
            pane = sheet.sheet_view.pane
            return bool(pane and pane.ySplit == line) or (this and not below)
    return False


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, *_DAMAGE) as error:
        raise UsageError(f"{path} is not a workbook that can be read: {error}") from error


def _shown(value: Any) -> str:
    """A formula's error, such as #N/A, must not pass for an empty cell."""
    return str(getattr(value, "value", value)).removesuffix(".0")


def _filled_sheets(data: bytes) -> Iterator[tuple[str, list[list[Any]]]]:
    """The names and cells of the sheets that the workbook's owner sees."""
    from python_calamine import SheetVisibleEnum, load_workbook

    book = load_workbook(io.BytesIO(data))
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            if values := cells.to_python(False, preserve_errors=True):
                yield sheet.name, values
