"""Downloads. Each is written into a temporary folder, which is deleted once it has been sent."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from starlette.responses import FileResponse

from tamis.deepweb.catalogue import FoundForm
from tamis.errors import UsageError
from tamis.export.options import Selection
from tamis.export.preview import export_size
from tamis.export.tables import write_records
from tamis.graph.command import RankedPage, RankedSite
from tamis.labels.taught import TaughtLabel
from tamis.refresh.history import Change
from tamis.reports.pending import Pending
from tamis.search.command import Hit
from tamis.store.reader import StoredPage
from tamis.ui.api import queries
from tamis.ui.jinja import render
from tamis.ui.parameters import Chosen, Existing, Filtered, Groups, OfSites, RunNumber

_NOTHING = "Nothing matches, so there is no file to download."

router = APIRouter()


def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="tamis-") as folder:
        yield Path(folder)


Scratch = Annotated[Path, Depends(_scratch)]


class Table:
    """A download of records, in the format that the query names."""

    def __init__(self, scratch: Scratch, format: Literal["csv", "jsonl", "parquet"] = "csv"):
        self._scratch, self._format = scratch, format

    def of(self, name: str, records: Iterable[Any], record_type: type) -> Response:
        path = self._scratch / f"{name}.{self._format}"
        if not write_records(records, record_type, path):
            raise UsageError(_NOTHING)
        return _attachment(path)


Tabled = Annotated[Table, Depends()]


@router.get("/export")
def export(request: Request, _: Existing) -> Response:
    return render(request, "export")


@router.get("/export/size")
def size(request: Request, collection: Existing, chosen: Chosen) -> Response:
    """Counting reads every chosen page, so the form does not wait for it."""
    found = export_size(collection.folder, Selection(**chosen))
    return render(request, "export", size=found)


@router.get("/export/download")
def pages(
    collection: Existing,
    chosen: Chosen,
    scratch: Scratch,
    format: Literal["csv", "jsonl", "parquet", "warc.gz", "md", "folder"] = "csv",
    clean: bool = False,
    chunks: bool = False,
    chunk_size: str | None = None,
    datasheet: bool = False,
) -> Response:
    (folder := scratch / "export").mkdir()
    output = f"{folder}/pages/" if format == "folder" else f"{folder}/pages.{format}"
    chosen |= {"clean": clean, "chunks": chunks, "chunk_size": chunk_size, "datasheet": datasheet}
    exported = collection.export(output, **chosen)
    if not (exported.pages or exported.gone):
        raise UsageError(_NOTHING + " Pruned pages have no body." * bool(exported.without_body))
    if not (datasheet or format == "folder"):
        return _attachment(exported.path)
    with zipfile.ZipFile(packed := scratch / "pages.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return _attachment(packed)


@router.get("/export/pending")
def pending(collection: Existing, table: Tabled) -> Response:
    return table.of("pending", collection.pending(), Pending)


@router.get("/search/download")
def hits(collection: Existing, filters: Filtered, table: Tabled, q: str = "") -> Response:
    total = max(1, collection.results(q, filters, 1).total)
    return table.of("search", collection.results(q, filters, total, facets=False).hits, Hit)


@router.get("/forms/download")
def forms(
    collection: Existing,
    filters: Filtered,
    table: Tabled,
    all: bool = False,
    structured: bool = False,
) -> Response:
    found = collection.forms(all=all, structured=structured, topic=filters.topic, site=filters.site)
    return table.of("forms", found, FoundForm)


@router.get("/rank/download")
def ranks(
    collection: Existing,
    filters: Filtered,
    table: Tabled,
    by: queries.Measure = "citations",
    all: bool = False,
    pages: bool = False,
    band: queries.Band | None = None,
) -> Response:
    found = collection.rank(
        by, top=None, all=all, pages=pages, topic=filters.topic, lang=filters.lang, band=band
    )
    return table.of("ranks", found, RankedPage if pages else RankedSite)


@router.get("/clusters/download")
def cluster(
    collection: Existing, table: Tabled, group: int, k: Groups = None, sites: OfSites = False
) -> Response:
    return table.of(f"group-{group}", collection.cluster(group, k, sites=sites), StoredPage)


@router.get("/labels/download")
def labels(collection: Existing, table: Tabled) -> Response:
    return table.of("labels", collection.labels(), TaughtLabel)


@router.get("/changes/download")
def changes(
    collection: Existing, table: Tabled, since: str | None = None, run: RunNumber = None
) -> Response:
    return table.of("changes", collection.changes(since=since, run=run), Change)


def _attachment(path: Path) -> Response:
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")
