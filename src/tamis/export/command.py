"""`tamis export`: the chosen pages, as a stream of records or as a file."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from sqlite3 import Row

from tamis.errors import UsageError
from tamis.export import tables, warc
from tamis.export.datasheet import Datasheet
from tamis.files import atomically
from tamis.net.urls import host_of
from tamis.store import database
from tamis.store.database import Database
from tamis.store.filters import Filters
from tamis.store.reader import Body, StoredPage, body_of, furniture_at, page_rows, stored_page
from tamis.times import iso

SUFFIXES = (*tables.WRITERS, *warc.SUFFIXES, ".md")


@dataclass(frozen=True)
class Selection:
    """Which pages, and in which form their text is wanted. `as_of` is a Unix time."""

    filters: Filters = field(default_factory=Filters)
    all: bool = False
    as_of: float | None = None
    clean: bool = False
    markdown: bool = False


@dataclass
class Exported:
    """`without_body` counts the pruned pages that a WARC file had to leave out."""

    path: Path
    pages: int = 0
    without_body: int = 0
    datasheet: Path | None = None


def export(folder: Path, path: Path, selection: Selection, datasheet: bool = False) -> Exported:
    """Write the pages in the format that the suffix names. The file appears whole or not at all."""
    suffix = _checked_suffix(path, selection)
    selection = replace(selection, markdown=selection.markdown or suffix == ".md")
    exported, sheet = Exported(path), Datasheet()
    with database.reading(folder) as db:
        if suffix in warc.SUFFIXES:
            warc.write_warc(_responses(db, selection, sheet, exported), path)
        elif suffix == ".md":
            _write_markdown(map(sheet.count, _pages(db, selection)), path)
        else:
            pages = map(sheet.count, _pages(db, selection))
            tables.write_records(pages, StoredPage, path)
        exported.pages = sheet.pages
        if datasheet:
            exported.datasheet = sheet.write(db, path, _described(selection))
    return exported


def selected_pages(folder: Path, selection: Selection) -> Iterator[StoredPage]:
    """The records that `export` would write, read as they are asked for."""
    with database.reading(folder) as db:
        yield from _pages(db, selection)


def _checked_suffix(path: Path, selection: Selection) -> str:
    if not (suffix := next(filter(path.name.lower().endswith, SUFFIXES), None)):
        raise UsageError(
            f"Cannot tell the format of {path}. End its name in {', '.join(SUFFIXES)}."
        )
    if suffix in warc.SUFFIXES and (selection.clean or selection.markdown):
        raise UsageError("A WARC file holds pages as they came. Leave out --clean and --markdown.")
    return suffix


def _rows(db: Database, selection: Selection) -> Iterator[Row]:
    return page_rows(db, selection.filters, selection.all, selection.as_of)


def _pages(db: Database, selection: Selection) -> Iterator[StoredPage]:
    rows = _rows(db, selection)
    if not (selection.clean or selection.markdown):
        return map(stored_page, rows)
    from tamis.export import text_formats

    pages = ((stored_page(row), body_of(db, row["version"])) for row in rows)
    if not selection.clean:
        furniture = lru_cache(1000)(partial(furniture_at, db))
        return (
            text_formats.in_markdown(page, body, furniture(host_of(page.url)))
            for page, body in pages
        )
    text_formats.trafilatura()  # A missing extra is named even when no page is chosen.
    return (text_formats.cleaned(page, body, selection.markdown) for page, body in pages)


def _responses(
    db: Database, selection: Selection, sheet: Datasheet, exported: Exported
) -> Iterator[tuple[str, float, Body]]:
    for row in _rows(db, selection):
        if body := body_of(db, row["version"]):
            yield sheet.count(stored_page(row)).url, row["fetched_at"], body
        else:
            exported.without_body += 1


def _write_markdown(pages: Iterable[StoredPage], path: Path) -> None:
    from tamis.export.text_formats import escaped

    with atomically(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for page in pages:
            known = (page.topic, page.author, page.date)
            facts = escaped(", ".join([*filter(None, known), f"fetched {page.fetched_at}"]))
            title = escaped(page.title or page.url)
            file.write(f"# {title}\n\n<{page.url}> ({facts})\n\n{page.text}\n\n---\n\n")


def _described(selection: Selection) -> dict[str, object]:
    described = asdict(selection)
    as_of = None if selection.as_of is None else iso(selection.as_of)
    return {**described.pop("filters"), **described, "as_of": as_of}
