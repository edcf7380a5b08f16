"""Markdown tables of figures beside their aims. A case that fails costs only its own cells."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

FAILED = "**failed**"
MOST_GROWTH = 12  # Times the time, for ten times the input.

failures: list[str] = []
_began = time.monotonic()


def attempt[T](label: str, case: Callable[..., T], *args: Any) -> T | None:
    """Announce a case on stderr and run it. If it fails, say why and give None."""
    print(f"{time.monotonic() - _began:5.0f} s  {label}", file=sys.stderr, flush=True)
    try:
        return case(*args)
    except Exception as error:
        failures.append(label)
        print(f"{label} failed: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
        return None


def figure(value: float) -> str:
    """About three digits, with no exponent."""
    return f"{value:,.{sum(value < limit for limit in (1, 10, 100))}f}"


def at_least(value: float, aim: float, style: str = ".2f") -> str:
    return _beside(f"{value:{style}}", f"≥ {aim:{style}}", value >= aim)


def at_most(value: float, aim: float, style: str = ".1f") -> str:
    return _beside(f"{value:{style}}", f"≤ {aim:{style}}", value <= aim)


def _beside(value: str, aim: str, holds: bool) -> str:
    return f"{value} (aim {aim})" if holds else f"**{value} (aim {aim}, missed)**"


class Table:
    """Printed when its `with` block ends, however it ends."""

    def __init__(self, title: str, note: str, *columns: str) -> None:
        self.title, self.note, self._columns = title, note, columns
        self._rows: list[Sequence[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        print(f"### {self.title}\n\n{self.note}\n")
        for row in (self._columns, ["---"] + ["--:"] * (len(self._columns) - 1), *self._rows):
            print("|", " | ".join([*row, *[""] * (len(self._columns) - len(row))]), "|")
        print(flush=True)

    def add(self, *cells: str) -> None:
        self._rows.append(cells)

    def case(self, label: str, cells: Callable[..., Sequence[str]], *args: Any) -> None:
        self.add(label, *attempt(f"{self.title}: {label}", cells, *args) or [FAILED])
