"""The options of an export, declared once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.option_values import Checked, line, option, selector, whole
from tamis.times import When

CHUNK_SIZE = 2000

_FIELD = re.compile(r"([^=]*[^=\s])\s*=\s*(.+?)\s*(?:@([\w:.-]+))?")


def field_parts(given: str) -> tuple[str, str, str | None]:
    """The name, the selector and the attribute."""
    if not (found := _FIELD.fullmatch(given)) or "[" in found[1]:
        raise ValueError("must look like NAME=CSS or NAME=CSS@ATTRIBUTE")
    return found[1], found[2], found[3]


def _field(value: Any) -> str:
    selector(field_parts(given := line(value))[1])
    return given


def _when(value: Any) -> When:
    if not isinstance(value, str | int | float | datetime):
        raise TypeError("a datetime, a Unix time or text")
    return value


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        raise ValueError("must be a number") from None


@dataclass(kw_only=True)
class Selection(Checked):
    """Which pages, and in which form their text is wanted."""

    all: bool = option(False, "Every stored page, not only the kept ones.", "", bool)
    topic: str | None = option(None, "Only pages on this topic.", "NAME")
    lang: str | None = option(None, "Only pages in this language.", "CODE")
    site: str | None = option(None, "Only pages of this site.", "SITE")
    min_score: float | None = option(None, "Only pages at least this relevant.", "X", _number)
    match: Sequence[str] | str = option(
        (), "Only addresses that hold this; * is a wildcard.", "PATTERN", line, many=True
    )
    as_of: When | None = option(
        None, "The pages as they were: a date, or an age like 7d.", "WHEN", _when
    )
    since: When | None = option(
        None, "Only pages that are new, changed or gone since then.", "WHEN", _when
    )
    clean: bool = option(False, "Text, author and date from trafilatura. It is slower.", "", bool)
    markdown: bool = option(False, "Give the text as Markdown.", "", bool)
    no_links: bool = option(False, "Give the text as Markdown without addresses.", "", bool)
    field: Sequence[str] | Mapping[str, str] | str = option(
        (),
        "Add the first match's text or attribute to fields.",
        "NAME=CSS[@ATTRIBUTE]",
        _field,
        many=True,
        joint="=",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.since is not None and self.as_of is not None:
            raise UsageError("--since tells what has changed up to now. Leave out --as-of.")
        names = [field_parts(each)[0] for each in self.field]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"Two of --field are named {twice!r}.")
        self.markdown |= self.no_links


@dataclass(kw_only=True)
class ChunkSelection(Selection):
    chunk_size: int | None = option(
        None, f"Characters in a chunk, at most. Default: {CHUNK_SIZE}.", "N", whole(20)
    )


@dataclass(kw_only=True)
class _FileOptions(ChunkSelection):
    chunks: bool = option(False, "Passages cut at headings, instead of pages.", "", bool)
    datasheet: bool = option(False, "Write seeds, settings and counts beside the file.", "", bool)


@dataclass
class ExportOptions(_FileOptions):
    output: str | Path

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.output, str | Path):
            raise UsageError(f"output= takes a path, not {type(self.output).__name__}.")
        if self.chunk_size and not self.chunks:
            raise UsageError("--chunk-size goes with --chunks.")
