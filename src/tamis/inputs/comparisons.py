"""A user's matrix of pairwise comparisons, for placing sites on workers."""

from pathlib import Path

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.workers.placement import CRITERIA, weights_of


def read_weights(path: Path) -> dict[str, float]:
    """A square table with criteria along its top and its side. One half may be left empty."""
    columns, rows = tables.find_header(tables.read_rows(path), {name: {name} for name in CRITERIA})
    by_name = {next(filter(None, row)).lower(): (line, row) for line, row in rows}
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


def _ratio(text: str, where: str) -> float:
    above, _, below = text.partition("/")
    value = tables.number(above.strip(), where) / (
        tables.number(below.strip() or "1", where) or 1e-9
    )
    if not 0.1 <= value <= 9:
        raise UsageError(f"{where}: a comparison goes from 1/9 to 9, and {text!r} does not.")
    return value
