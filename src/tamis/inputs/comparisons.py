"""A user's matrix of pairwise comparisons, for placing sites on workers."""

from pathlib import Path

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.workers.placement import CRITERIA, weights_of


def read_weights(path: Path) -> dict[str, float]:
    """A square table with criteria along its top and its side. One half may be left empty."""
    columns, rows = tables.find_header(tables.read_rows(path), {name: {name} for name in CRITERIA})
    by_name = {_name(row): (line, row) for line, row in rows}
    if not columns or by_name.keys() != columns.keys():
        raise UsageError(
            f"{path} needs the same criteria along its top and its side,"
            f" two or more of: {', '.join(CRITERIA)}."
        )

    def entry(first: str, second: str) -> float | None:
        line, row = by_name[first]
        text = tables.cell(row, columns[second])
        return _ratio(text, f"{path}, line {line}") if text else None

    def compared(first: str, second: str) -> float:
        ahead, behind = entry(first, second), entry(second, first)
        if ahead and behind and abs(ahead * behind - 1) > 0.1:
            raise UsageError(f"{path}: {first} against {second} must be 1 over the reverse.")
        if not (ahead or behind or first == second):
            raise UsageError(f"{path} does not compare {first} with {second}.")
        return ahead or 1 / (behind or 1)

    return weights_of(list(columns), [[compared(a, b) for b in columns] for a in columns])


def _name(row: list[str]) -> str | None:
    return next((name for name in map(tables.heading, row) if name in CRITERIA), None)


def _ratio(text: str, where: str) -> float:
    parts = [part.strip() for part in text.split("/", 1)]
    above, below, *_ = [*parts, "1"] if all(map(tables.is_number, parts)) else [text, "1"]
    value = tables.number(above, where) / (tables.number(below, where) or 1e-9)
    if not 0.1 <= value <= 9:
        raise UsageError(f"{where}: a comparison goes from 1/9 to 9, and {text!r} does not.")
    return value
