"""The interface for one collection: its pages, its API, and the guard in front of both."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from tamis import __version__
from tamis.base_collection import BaseCollection
from tamis.ui import api, failures, views
from tamis.ui.guard import Guard, Lock
from tamis.ui.runner import Runner

# On Windows these come from the registry, where other programs often set them to plain text.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


def create_app(collection: BaseCollection, token: str | None = None) -> FastAPI:
    runner, lock = Runner(collection.folder), Lock(token) if token else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            runner.close()

    app = FastAPI(
        title="Tamis",
        version=__version__,
        docs_url=None,  # FastAPI's own pages load their scripts from outside.
        redoc_url=None,
        lifespan=lifespan,
    )
    for kind in failures.EXPECTED:
        app.add_exception_handler(kind, failures.explain)
    app.state.collection, app.state.runner, app.state.lock = collection, runner, lock
    app.state.typed = {}
    for router in api.ROUTERS:
        app.include_router(router, prefix="/api", responses=api.FAILURES)
    for router in views.ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(_without_blanks)
    app.add_middleware(Guard, lock)
    return app


def _without_blanks(app: ASGIApp) -> ASGIApp:
    """A form sends its empty fields too, and they mean "not given"."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if query := scope.get("query_string"):
            scope["query_string"] = urlencode(parse_qsl(query.decode(errors="replace"))).encode()
        await app(scope, receive, send)

    return call
