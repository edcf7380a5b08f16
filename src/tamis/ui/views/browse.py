"""The pages that look into the collection."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from tamis.errors import TamisError
from tamis.graph.command import MEASURES
from tamis.ui.api import queries
from tamis.ui.diffs import ROWS_A_PAGE, diff_rows
from tamis.ui.jinja import render
from tamis.ui.parameters import (
    Existing,
    Filtered,
    Groups,
    OfSites,
    Version,
    Window,
    Windowed,
)
from tamis.ui.views.teach import NO_TOPIC

router = APIRouter()


@router.get("/")
def overview(request: Request, collection: Existing) -> Response:
    status = collection.status()
    return render(request, "overview" if status.stored else "welcome", status=status)


@router.get("/search")
def search(
    request: Request, collection: Existing, filters: Filtered, window: Windowed, q: str = ""
) -> Response:
    """With no words, it lists the kept pages."""
    if not q.strip():
        listed = window.onto(collection.pages(**asdict(filters)))
        return render(request, "browse", listed=listed, window=window)
    results = queries.search(collection, filters, window, q)
    return render(request, "search", results=results, window=window)


@router.get("/page")
def page(
    request: Request,
    collection: Existing,
    window: Windowed,
    url: str = "",
    old: Version = None,
    new: Version = None,
) -> Response:
    """An address that gave no page still has its reasons."""
    try:
        view = collection.page(url)
    except TamisError:
        why = collection.why(url) if url else None
        return render(request, "page", view=None, why=why)
    versions, rows = collection.versions(url), list(diff_rows(collection.diff(url, old, new)))
    new, window = new or len(versions), replace(window, limit=ROWS_A_PAGE)
    return render(
        request,
        "page",
        view=view,
        why=view.why,
        label=next((each for each in collection.labels() if each.url == view.why.url), None),
        no_topic=NO_TOPIC,
        versions=versions,
        compared=(old or max(new - 1, 1), new),
        diff=window.onto(rows),
        diff_size=len(rows),
        window=window,
    )


@router.get("/forms")
def forms(
    request: Request,
    collection: Existing,
    filters: Filtered,
    window: Windowed,
    all: bool = False,
    structured: bool = False,
) -> Response:
    found = collection.forms(all=all, structured=structured, topic=filters.topic, site=filters.site)
    shown, total = window.counted(found)
    return render(request, "forms", found=shown, total=total, window=window)


@router.get("/rank")
def rank(
    request: Request, ranks: Annotated[Any, Depends(queries.rank)], top: int = 20, offset: int = 0
) -> Response:
    return render(request, "rank", ranks=ranks, headings=MEASURES, window=Window(top, offset))


@router.get("/clusters")
def clusters(request: Request, groups: Annotated[Any, Depends(queries.clusters)]) -> Response:
    return render(request, "clusters", groups=groups)


@router.get("/clusters/pages")
def cluster(
    request: Request,
    collection: Existing,
    window: Windowed,
    group: int,
    k: Groups = None,
    sites: OfSites = False,
) -> Response:
    members = collection.cluster(group, k, sites=sites)
    shown = replace(members, ids=members.ids[window.offset :][: window.limit])
    return render(request, "cluster", members=members, shown=list(shown), window=window)


@router.get("/changes")
def changes(
    request: Request, found: Annotated[Any, Depends(queries.changes)], window: Windowed
) -> Response:
    return render(request, "changes", found=found, window=window)
