"""Removing seeds and pages, and pruning. What deletes says first what would go."""

from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.base_collection import BaseCollection
from tamis.errors import TamisError
from tamis.store import database
from tamis.store.seeds import seed_urls
from tamis.ui.failures import status_of
from tamis.ui.jinja import render
from tamis.ui.parameters import Existing, Sent, Window, Windowed

router = APIRouter()


@router.get("/tidy")
def tidy(request: Request, collection: Existing, window: Windowed) -> Response:
    return _page(request, collection, window)


@router.post("/tidy")
def delete(request: Request, collection: Existing, window: Windowed, form: Sent) -> Response:
    name = next((name for name in ("seed", "keep") if name in form), "pattern")
    value: Any = str(form.get(name, ""))
    shown = {"asked": name, "typed": value, "is_done": "yes" in form}
    try:
        if name == "seed":
            collection.remove(value, seed=True)
            return RedirectResponse("/tidy", 303)
        act = collection.prune if name == "keep" else collection.remove
        return _page(
            request, collection, window, plan=act(value, dry_run="yes" not in form), **shown
        )
    except TamisError as error:
        return _page(request, collection, window, status_of(error), problem=str(error), **shown)


def _page(
    request: Request, collection: BaseCollection, window: Window, status: int = 200, **shown: Any
) -> Response:
    with database.reading(collection.folder) as db:
        seeds, total = window.counted(seed_urls(db))
    blank = {"asked": "", "typed": "", "plan": None, "problem": ""}
    return render(request, "tidy", status, seeds=seeds, total=total, window=window, **blank | shown)
