"""Downloads. Each is written into a temporary folder, which is deleted once it has been sent."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from starlette.responses import FileResponse

from tamis.deepweb.catalogue import FoundForm
from tamis.export.tables import write_records
from tamis.graph.command import RankedSite
from tamis.refresh.history import Change
from tamis.reports.pending import Pending
from tamis.search.command import Hit
from tamis.ui.api import queries
from tamis.ui.jinja import render
from tamis.ui.parameters import MOST_ROWS, Chosen, Existing, Filtered, RunNumber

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
        write_records(records, record_type, path := self._scratch / f"{name}.{self._format}")
        return _attachment(path)


Tabled = Annotated[Table, Depends()]


@router.get("/export")
def export(request: Request, _: Existing) -> Response:
    return render(request, "export")


@router.get("/export/download")
def pages(
    collection: Existing,
    chosen: Chosen,
    scratch: Scratch,
    format: Literal["csv", "jsonl", "parquet", "warc.gz", "md"] = "csv",
    min_score: float | None = None,
    as_of: str | None = None,
    clean: bool = False,
    chunks: bool = False,
    chunk_size: int | None = None,
    datasheet: bool = False,
) -> Response:
    exported = collection.export(
        scratch / f"pages.{format}",
        **chosen,
        min_score=min_score,
        as_of=as_of,
        clean=clean,
        chunks=chunks,
        chunk_size=chunk_size,
        datasheet=datasheet,
    )
    if not exported.datasheet:
        return _attachment(exported.path)
    with zipfile.ZipFile(both := scratch / "pages.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (exported.path, exported.datasheet):
            archive.write(path, path.name)
    return _attachment(both)


@router.get("/export/pending")
def pending(collection: Existing, table: Tabled) -> Response:
    return table.of("pending", collection.pending(), Pending)


@router.get("/search/download")
def hits(collection: Existing, filters: Filtered, table: Tabled, q: str = "") -> Response:
    return table.of("search", collection.results(q, filters, MOST_ROWS, facets=False).hits, Hit)


@router.get("/forms/download")
def forms(
    collection: Existing, table: Tabled, all: bool = False, structured: bool = False
) -> Response:
    return table.of("forms", collection.forms(all=all, structured=structured), FoundForm)


@router.get("/rank/download")
def ranks(found: Annotated[queries.Ranks, Depends(queries.rank)], table: Tabled) -> Response:
    return table.of("ranks", found.rows, type(found.rows[0]) if found.rows else RankedSite)


@router.get("/changes/download")
def changes(
    collection: Existing, table: Tabled, since: str | None = None, run: RunNumber = None
) -> Response:
    return table.of("changes", collection.changes(since=since, run=run), Change)


def _attachment(path: Path) -> Response:
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")
