"""The labels that have been given: listing, changing and undoing them, and scoring the topics."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.errors import TamisError
from tamis.ui.api.actions import evaluation_of
from tamis.ui.failures import status_of
from tamis.ui.jinja import render
from tamis.ui.parameters import Existing, Sent, Windowed
from tamis.ui.views.teach import NO_TOPIC

router = APIRouter()


@router.get("/labels")
def labels(request: Request, collection: Existing, window: Windowed) -> Response:
    shown, total = window.counted(collection.labels())
    return render(request, "labels", found=shown, total=total, window=window)


@router.post("/labels")
def relabel(collection: Existing, form: Sent) -> Response:
    url, topic = str(form.get("url", "")), str(form.get("topic", NO_TOPIC))
    if "undo" in form:
        collection.unteach(url)
    else:
        collection.teach({url: None if topic == NO_TOPIC else topic})
    back = "/labels" if "from_list" in form else f"/page?{urlencode({'url': url})}"
    return RedirectResponse(back, 303)


@router.get("/evaluate")
def evaluate(request: Request, _: Existing) -> Response:
    return render(request, "evaluate", found=None, problem="")


@router.post("/evaluate")
def score(request: Request, collection: Existing, form: Sent) -> Response:
    try:
        found = evaluation_of(collection, form.get("labels"))
    except TamisError as error:
        return render(request, "evaluate", status_of(error), found=None, problem=str(error))
    return render(request, "evaluate", found=found, problem="")
