"""`tamis export`: the chosen pages, as a stream of records, a file or a folder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tamis.errors import UsageError
from tamis.export import tables, warc
from tamis.export.datasheet import Datasheet
from tamis.export.folder import write_folder
from tamis.export.options import ChunkSelection, ExportOptions, Selection
from tamis.export.records import chosen_rows, pages_of
from tamis.files import atomically
from tamis.store import database
from tamis.store.database import Database
from tamis.store.reader import Body, StoredPage, body_of, stored_page
from tamis.times import iso, moment

if TYPE_CHECKING:
    from tamis.export.chunks import Chunk

FOLDER = "/"
SUFFIXES = (*tables.WRITERS, *warc.SUFFIXES, ".md")

_DROPPED = "SELECT id, url FROM pages JOIN revisions ON page = id WHERE NOT kept AND id > ?"


@dataclass
class Exported:
    """`without_body` counts the pruned pages that a WARC file had to leave out.

    `gone` counts the pages that `since` found gone, which are not among the `pages`.
    """

    path: Path
    pages: int = 0
    without_body: int = 0
    datasheet: Path | None = None
    chunks: int = 0
    gone: int = 0


def export(folder: Path, options: ExportOptions) -> Exported:
    """Write the pages in the format that the suffix names. A file appears whole or not at all."""
    path = Path(options.output)
    suffix = _checked_suffix(path, options)
    options = replace(options, markdown=options.markdown or suffix in (".md", FOLDER))
    exported, sheet = Exported(path), Datasheet()

    def count(page: StoredPage) -> StoredPage:
        exported.gone += (is_gone := options.since is not None and page.state == "gone")
        return page if is_gone else sheet.count(page)

    with database.reading(folder) as db:
        if suffix in warc.SUFFIXES:
            warc.write_warc(_responses(db, options, sheet, exported), path)
        elif options.chunks:
            from tamis.export.chunks import Chunk, chunks_of

            exported.chunks = tables.write_records(chunks_of(db, options, count), Chunk, path)
            exported.chunks -= exported.gone
        elif suffix == FOLDER:
            pages = (page for page in map(count, pages_of(db, options)) if page.digest)
            write_folder(pages, _gone_from_folder(db, options), path)
        elif suffix == ".md":
            _write_markdown(map(count, pages_of(db, options)), path)
        else:
            tables.write_records(map(count, pages_of(db, options)), StoredPage, path)
        exported.pages = sheet.pages
        if options.datasheet:
            beside = path.resolve() if suffix == FOLDER else path
            exported.datasheet = sheet.write(db, beside, _described(options))
    return exported


def selected_pages(folder: Path, selection: Selection) -> Iterator[StoredPage]:
    """The records that `export` would write, read as they are asked for."""
    with database.reading(folder) as db:
        yield from pages_of(db, selection)


def selected_chunks(folder: Path, selection: ChunkSelection) -> Iterator[Chunk]:
    from tamis.export.chunks import chunks_of

    with database.reading(folder) as db:
        yield from chunks_of(db, selection)


def _checked_suffix(path: Path, options: ExportOptions) -> str:
    suffix = next(filter(path.name.lower().endswith, SUFFIXES), None)
    if str(options.output).endswith(("/", os.sep)) or (
        options.output and not suffix and path.is_dir()
    ):
        suffix = FOLDER
    if not suffix:
        raise UsageError(
            f"Cannot tell the format of {path}. End its name in {', '.join(SUFFIXES)},"
            " or in / for a folder of Markdown."
        )
    if suffix in warc.SUFFIXES and (options.clean or options.markdown):
        raise UsageError("A WARC file holds pages as they came. Leave out --clean and --markdown.")
    if options.chunks and suffix not in tables.WRITERS:
        raise UsageError(f"--chunks needs a file that ends in {', '.join(tables.WRITERS)}.")
    if options.field and suffix not in (*tables.WRITERS, FOLDER):
        raise UsageError(f"A {suffix} file has no place for --field.")
    return suffix


def _gone_from_folder(db: Database, options: ExportOptions) -> Iterator[str]:
    """An earlier export may have left files for pages that are no longer kept."""
    if options.since is not None:
        return (row["url"] for row, is_gone in chosen_rows(db, options) if is_gone)
    return (url for _, url in db.rows(_DROPPED))


def _responses(
    db: Database, selection: Selection, sheet: Datasheet, exported: Exported
) -> Iterator[tuple[str, float, Body]]:
    for row, is_gone in chosen_rows(db, selection):
        if is_gone:
            exported.gone += 1
        elif body := body_of(db, row["version"]):
            yield sheet.count(stored_page(row)).url, row["fetched_at"], body
        else:
            exported.without_body += 1


def _write_markdown(pages: Iterable[StoredPage], path: Path) -> None:
    from tamis.content.stored_body import escaped

    with atomically(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for page in pages:
            known = (page.topic, page.author, page.date)
            when = f"{'fetched' if page.digest else 'gone'} {page.fetched_at}"
            facts = escaped(", ".join([*filter(None, known), when]))
            title = escaped(page.title or page.url)
            file.write(f"# {title}\n\n<{page.url}> ({facts})\n\n{page.text}\n\n---\n\n")


def _described(options: ExportOptions) -> dict[str, object]:
    """Every choice of the first release is named, and a later one only if it was made."""
    always = "topic lang site min_score all as_of clean markdown".split()
    described = {
        name: iso(moment(value)) if value is not None and name in ("as_of", "since") else value
        for name, value in asdict(options).items()
        if name not in ("output", "datasheet")
    }
    return {name: value for name, value in described.items() if value or name in always}
