"""Printing results: JSON Lines for programs, and tables for people."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from shutil import get_terminal_size
from typing import Any
from unicodedata import combining, east_asian_width

import click
import orjson

MEASURED_ROWS = 200

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ADDRESSES = ("url", "site", "action")


def safe(text: object) -> str:
    """Text from the web must not reach a terminal as escape codes."""
    return _CONTROLS.sub("\ufffd", str(text))


def say(text: str) -> None:
    """A message, to stderr."""
    click.echo(safe(text), err=True)


def show(text: str) -> None:
    """A result, to stdout."""
    click.echo(safe(text))


def json_lines(rows: Iterable[Any]) -> None:
    write, is_terminal = sys.stdout.buffer.write, sys.stdout.isatty()
    for row in rows:
        line = orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS)
        if is_terminal:  # JSON must escape only the first 32 of the control characters.
            line = _CONTROLS.sub(lambda code: f"\\u{ord(code[0]):04x}", line.decode()).encode()
        write(line)
    sys.stdout.buffer.flush()


def emit(rows: Iterable[Any], as_json: bool, columns: Sequence[str], empty: str = "") -> None:
    """Records as JSON Lines, or their `columns` as a table."""
    if as_json:
        json_lines(rows)
    elif not table(columns, ([_field(row, name) for name in columns] for row in rows)) and empty:
        say(empty)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bool:
    """The first rows set the widths, so that a long table streams. False if there was no row."""
    rows = iter(rows)
    if not (first := list(islice(rows, MEASURED_ROWS))):
        return False
    titles = [name.replace("_", " ") for name in header]
    widths = [
        max(_width(_cell(value)) for value in column) for column in zip(titles, *first, strict=True)
    ]
    to_right = [
        any(type(value) in (int, float) for value in column) for column in zip(*first, strict=True)
    ]
    room = get_terminal_size().columns if sys.stdout.isatty() else None
    for number, row in enumerate(chain([titles], first, rows)):
        cells = (_padded(_cell(v), w, r) for v, w, r in zip(row, widths, to_right, strict=True))
        line = "  ".join(cells).rstrip()
        line = f"{line[: room - 1]}…" if room and len(line) > room else line
        click.secho(line, bold=number == 0 or None)
    return True


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def amount(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{0 if unit == 'B' else 1}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def _field(row: Any, name: str) -> Any:
    value = getattr(row, name)
    if name in _ADDRESSES and value:
        from tamis.net.urls import readable

        return readable(value)
    return value


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
        case list() | tuple():
            return ", ".join(_cell(getattr(item, "name", item)) for item in value)
    return safe(" ".join(str(value).split()))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(c) in "WF") for c in text if not combining(c))


def _padded(text: str, width: int, to_right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if to_right else text + gap
