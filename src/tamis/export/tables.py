"""Streaming any dataclass's records to JSON Lines, CSV or Parquet."""

import csv
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import orjson

from tamis.errors import UsageError
from tamis.files import atomically

# Excel spills a cell of over 32,767 UTF-16 units into new rows, where it could start a formula.
LONGEST_CELL = 32_000

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_JSON = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY

log = logging.getLogger("tamis")


def write_records(records: Iterable[Any], record_type: type, path: Path) -> int:
    """Write instances of `record_type` in the format that the suffix names, and count them."""
    if not (write := WRITERS.get(path.suffix.lower())):
        raise UsageError(f"Cannot tell the format of {path}. End its name in {', '.join(WRITERS)}.")
    count = 0

    def counted() -> Iterator[Any]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with atomically(path) as scratch:
        write(counted(), record_type, scratch)
    return count


def _write_json_lines(records: Iterable[Any], _record_type: type, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(orjson.dumps(r, option=_JSON | orjson.OPT_APPEND_NEWLINE) for r in records)


def _write_csv(records: Iterable[Any], record_type: type, path: Path) -> None:
    names, cut = [field.name for field in fields(record_type)], 0
    # Without the byte order mark, Excel reads the file in the machine's legacy encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        for record in records:
            whole = [_cell(getattr(record, name)) for name in names]
            writer.writerow(cells := list(map(fitted, whole)))
            cut += cells != whole
    if cut:
        log.warning(
            "Text was cut to fit a spreadsheet's cell in %d of the rows."
            " JSON Lines and Parquet keep it whole.",
            cut,
        )


def _cell(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = value if isinstance(value, str) else orjson.dumps(value, option=_JSON).decode()
    return inert(text.replace("\0", ""))


def inert(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text


def fitted(cell: str) -> str:
    """As much of it as a spreadsheet's cell takes."""
    if 2 * len(cell) <= LONGEST_CELL:
        return cell
    units = cell[:LONGEST_CELL].encode("utf-16-le", "replace")
    return units[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")


def _write_parquet(records: Iterable[Any], record_type: type, path: Path) -> None:
    from tamis.export.parquet import write_parquet

    write_parquet(records, record_type, path)


WRITERS: dict[str, Callable[[Iterable[Any], type, Path], None]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
