"""Streaming any dataclass's records to JSON Lines, CSV or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from tamis.errors import UsageError
from tamis.export.spreadsheet import JSON, write_csv
from tamis.files import atomically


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
        file.writelines(orjson.dumps(r, option=JSON | orjson.OPT_APPEND_NEWLINE) for r in records)


def _write_parquet(records: Iterable[Any], record_type: type, path: Path) -> None:
    from tamis.export.parquet import write_parquet

    write_parquet(records, record_type, path)


WRITERS: dict[str, Callable[[Iterable[Any], type, Path], None]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".csv": write_csv,
    ".parquet": _write_parquet,
}
