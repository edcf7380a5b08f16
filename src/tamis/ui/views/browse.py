"""The pages that look into the collection."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from tamis.errors import TamisError
from tamis.graph.command import MEASURES
from tamis.ui.api import queries
from tamis.ui.jinja import render
from tamis.ui.parameters import MOST_ROWS, Existing, Filtered, Windowed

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
    return render(request, "search", results=results, window=window, most=MOST_ROWS)


@router.get("/page")
def page(request: Request, collection: Existing, url: str = "") -> Response:
    """An address that gave no page still has its reasons."""
    try:
        view = collection.page(url)
    except TamisError:
        why = collection.why(url) if url else None
        return render(request, "page", view=None, why=why)
    return render(request, "page", view=view, why=view.why, diff=collection.diff(url))


@router.get("/forms")
def forms(
    request: Request, found: Annotated[Any, Depends(queries.forms)], window: Windowed
) -> Response:
    return render(request, "forms", found=found, window=window)


@router.get("/rank")
def rank(request: Request, ranks: Annotated[Any, Depends(queries.rank)]) -> Response:
    return render(request, "rank", ranks=ranks, headings=MEASURES)


@router.get("/clusters")
def clusters(request: Request, groups: Annotated[Any, Depends(queries.clusters)]) -> Response:
    return render(request, "clusters", groups=groups)


@router.get("/changes")
def changes(
    request: Request, found: Annotated[Any, Depends(queries.changes)], window: Windowed
) -> Response:
    return render(request, "changes", found=found, window=window)
