"""Turning records into HTML. Every value is escaped, so text from the web stays text."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from tamis import __version__
from tamis.base_collection import BaseCollection
from tamis.engine.report import prospects
from tamis.errors import TamisError
from tamis.net.urls import normalize, readable
from tamis.reports.status import Status
from tamis.search.command import Hit
from tamis.ui.wording import in_page_words


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    state = request.app.state
    common = {
        "path": request.scope["path"],
        "query": request.query_params,
        "link": partial(_link, request),
        "folder": state.collection.folder.absolute().name,
        "get_status": partial(status_if_any, state.collection),
        "progress": state.runner.progress,
        "is_locked": bool(state.lock),
        "error": None,
    }
    page = _TEMPLATES.get_template(f"{template}.html").render(common | values)
    return HTMLResponse(page, status)


def status_if_any(collection: BaseCollection) -> Status | None:
    """For the choices of a form, which must show even when the collection cannot be read."""
    try:
        return collection.status()
    except TamisError:
        return None


def _link(request: Request, path: str = "", **changes: object) -> str:
    """The present query with some values changed, from its first row again. None drops a value."""
    values = {**request.query_params, "offset": None, **changes}
    return f"{path}?{urlencode({name: value for name, value in values.items() if value})}"


def _pieces(hit: Hit) -> Iterator[tuple[str, str]]:
    """The passage as pairs of a plain stretch and the match that follows it."""
    done = 0
    for start, end in hit.marks:
        yield hit.passage[done:start], hit.passage[start:end]
        done = end
    yield hit.passage[done:], ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("es" if noun.endswith("s") else "s") * (count != 1)


def _number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals |= {"version": __version__, "prospects": prospects}
_TEMPLATES.filters |= {
    "counted": _counted,
    "number": _number,
    "percent": "{:.0%}".format,
    "plain": in_page_words,
    "pieces": _pieces,
    "readable": readable,
    "web_address": normalize,
    "when": lambda iso: f"{iso[:10]} {iso[11:16]} UTC",
    "exactly_when": lambda iso: f"{iso[:10]} {iso[11:19]} UTC",
}
