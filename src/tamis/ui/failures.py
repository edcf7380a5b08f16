"""Showing an expected failure: as JSON to a program, and within the page to a person."""

from collections.abc import Callable

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tamis.errors import TamisError
from tamis.store.database import BusyError
from tamis.ui.jinja import render
from tamis.ui.wording import label_of

EXPECTED = (TamisError, HTTPException, RequestValidationError)

# These pages fill their controls from the query, so they can show a failure with what was typed.
_WITH_CONTROLS = ("search", "page", "forms", "rank", "clusters", "changes", "export")


class NoCollectionError(TamisError):
    """Nothing has been crawled into the folder yet."""


_STATUSES: dict[type, int] = {NoCollectionError: 404, BusyError: 409}


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return _STATUSES.get(type(error), 400)


def explain(request: Request, error: Exception) -> Response:
    is_program = request.scope["path"].startswith(("/api/", "/openapi.json"))
    status, message = status_of(error), _message(error, repr if is_program else _labelled)
    if is_program:
        challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return JSONResponse({"error": message}, status, challenge)
    if isinstance(error, NoCollectionError):
        return render(request, "welcome")
    if status == 401:
        query = request.scope["query_string"].decode(errors="replace")
        wanted = request.scope["path"] + f"?{query}" * bool(query)
        return render(request, "login", status, wanted=wanted * (request.method == "GET"))
    section = request.scope["path"].strip("/").partition("/")[0]
    has_controls = section in _WITH_CONTROLS and not isinstance(error, HTTPException)
    return render(request, section if has_controls else "failure", status, error=message)


def _labelled(name: str) -> str:
    return f"“{label_of(name)}”"


def _message(error: Exception, named: Callable[[str], str]) -> str:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        name = next(part for part in first["loc"][1::-1] if isinstance(part, str))
        return f"The value of {named(name)} is wrong. {first['msg']}."
    return error.detail if isinstance(error, HTTPException) else str(error)
