"""CSV that holds every character, and that a spreadsheet opens safely."""

import csv
import logging
import pickle
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import orjson

# Excel spills a cell of over 32,767 UTF-16 units into new rows, where it could start a formula.
LONGEST_CELL = 32_000
# A last piece such as "NA" or "007" would not be read as text.
SHORTEST_PIECE = 100
JSON = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# Where a piece may end. Best inside a word, since some readers trim the spaces around a cell.
_ENDS = (
    re.compile(r".*\w(?=\w)", re.DOTALL),
    re.compile(rf".+(?=[^\s{re.escape(''.join(_FORMULA_SIGNS))}])", re.DOTALL),
)

log = logging.getLogger("tamis")


def write_csv(records: Iterable[Any], record_type: type, path: Path) -> None:
    """What a cell cannot hold goes on in further columns: `text`, then `text_2`, and so on.

    The header is known only after the last row, so the rows wait in a scratch file.
    """
    names = [field.name for field in fields(record_type)]
    further: dict[str, None] = {}
    count = 0
    with TemporaryFile(dir=path.parent) as waiting:
        for record in records:
            cells, rest = [], dict[str, str]()
            for name in names:
                cell = _cell(getattr(record, name))
                if 2 * len(cell) > LONGEST_CELL:
                    cell, *pieces = _pieces(cell)
                    rest |= {f"{name}_{n}": piece for n, piece in enumerate(pieces, 2)}
                cells.append(cell)
            further |= dict.fromkeys(rest)
            pickle.dump((cells, rest), waiting)
            count += 1
        waiting.seek(0)
        # Without the byte order mark, Excel reads the file in the machine's legacy encoding.
        with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*names, *further])
            for cells, rest in (pickle.load(waiting) for _ in range(count)):
                writer.writerow([*cells, *(rest.get(name, "") for name in further)])
    if further:
        log.info("Long texts go on in further columns, from %s.", next(iter(further)))


def inert(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text


def _cell(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = value if isinstance(value, str) else orjson.dumps(value, option=JSON).decode()
    return inert(text.replace("\0", ""))


def _pieces(text: str) -> Iterator[str]:
    """They end where the next needs no guard against formulas, so that they join exactly."""
    start = 0
    while True:
        units = text[start : start + LONGEST_CELL].encode("utf-16-le", "replace")
        end = start + len(units[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore"))
        if end == len(text):
            yield inert(text[start:])
            return
        end = min(end, len(text) - SHORTEST_PIECE)
        ends = (pattern.match(text, (start + end) // 2, end) for pattern in _ENDS)
        end = next((found.end() for found in ends if found), end)
        yield inert(text[start:end])
        start = end
