"""The commands that move pages in bulk."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.output import counted, emit, json_lines, say
from tamis.cli.parameters import on_collection, options_of
from tamis.cli.progress import command_for, counts, live_line
from tamis.collection import Collection
from tamis.errors import UsageError
from tamis.export.options import ExportOptions
from tamis.export.tables import write_records
from tamis.options import CategorizeOptions, ImportOptions

if TYPE_CHECKING:
    from tamis.labels.categorize import Categorized


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write a .jsonl, .csv, .parquet, .warc, .warc.gz or .md file, or a FOLDER/ of Markdown.",
)
@options_of(ExportOptions)
@click.option("--pending", is_flag=True, help="The queued addresses, instead of the pages.")
@on_collection
def export(
    collection: Collection, output: str | None, pending: bool, as_json: bool, **options: Any
) -> None:
    """Write out the kept pages."""
    is_lines = as_json or not sys.stdout.isatty()
    if pending:
        if any(options.values()):
            raise UsageError("--pending goes only with -o and --json.")
        return _export_pending(collection, output, is_lines)
    if output is None:
        return _print_pages(collection, is_lines, **options)
    exported = collection.export(output, **options)
    chunks = f"{counted(exported.chunks, 'chunk')} of " * options["chunks"]
    gone = f", with {exported.gone:,} gone" * bool(exported.gone)
    say(f"Wrote {chunks}{counted(exported.pages, 'page')} to {exported.path}{gone}.")
    if exported.without_body:
        say(f"Left out {exported.without_body:,} pruned pages, which have no body.")
    if exported.datasheet:
        say(f"Its datasheet is {exported.datasheet}.")
    return json_lines([exported] * as_json)


def _print_pages(
    collection: Collection, is_lines: bool, datasheet: bool, chunks: bool, **options: Any
) -> None:
    if datasheet:
        raise UsageError("A datasheet goes beside a file. Add -o FILE.")
    if chunks:
        return emit(collection.chunks(**options), is_lines, ("url", "text"), "No page matches.")
    if options.pop("chunk_size"):
        raise UsageError("--chunk-size goes with --chunks.")
    shown = ["state"] * bool(options["since"]) + ["fields"] * bool(options["field"])
    columns = ("url", *(shown or ("topic", "lang")), "title")
    return emit(collection.pages(**options), is_lines, columns, "No page matches.")


def _export_pending(collection: Collection, output: str | None, is_lines: bool) -> None:
    from tamis.reports.pending import Pending

    if output is None:
        emit(collection.pending(), is_lines, ("url", "depth", "run", "state"), "Nothing is queued.")
    else:
        count = write_records(collection.pending(), Pending, Path(output))
        say(f"Wrote {counted(count, 'address')} to {output}.")


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options_of(CategorizeOptions)
@on_collection
def categorize(collection: Collection, as_json: bool, **options: Any) -> None:
    """Give a topic to each page of these paths or the collection."""
    sizes = Counter[str]()

    def tallied(page: Categorized) -> Categorized:
        sizes[page.topic or "with no topic"] += 1
        return page

    def show(pages: Iterator[Categorized]) -> None:
        emit(pages, as_json, ("url", "topic", "terms"))

    with _counting() as progress:
        pages = map(tallied, collection.categorize(**options, progress=progress))
        first = list(islice(pages, 1))
        if not sys.stdout.isatty():  # In a terminal, the rows would tear the live line.
            show(chain(first, pages))
    if sys.stdout.isatty():
        show(chain(first, pages))
    found = counts(sizes) or "the collection is empty"
    say(f"Categorized {counted(sizes.total(), 'page')}: {found}.")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options_of(ImportOptions)
@on_collection
def import_(collection: Collection, as_json: bool, **options: Any) -> None:
    """Take in WARC files, JSON Lines and folders of pages."""
    with _counting() as progress:
        imported = collection.import_(**options, progress=progress)
    say(f"Stored {counted(imported.stored, 'page')}, and kept {imported.kept:,}.")
    if imported.known:
        say(f"{imported.known:,} were no newer than what the collection has.")
    say(f"Next: {command_for(collection.folder, 'search WORDS')}")
    json_lines([imported] * as_json)


@contextmanager
def _counting() -> Iterator[Callable[[int], None]]:
    with live_line() as update:
        yield lambda done: update(f"{done:,} pages read", done, None)
