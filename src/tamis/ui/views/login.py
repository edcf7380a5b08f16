"""Trading the token for a cookie, and giving the cookie up."""

import re

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.ui.jinja import render

LONGEST_FORM = 8192

_OWN_PAGE = re.compile(r"/[a-z][a-z/]*(\?\S*)?")

router = APIRouter()


@router.get("/login")
def login(request: Request) -> Response:
    if not request.app.state.lock:
        return RedirectResponse("/", 303)
    return render(request, "login", wanted="/")


@router.post("/login")
async def enter(request: Request) -> Response:
    """Anyone can reach this, so it takes no files and little text."""
    form = await request.form(max_files=0, max_fields=2, max_part_size=LONGEST_FORM)
    wanted = str(form.get("wanted", ""))
    response = RedirectResponse(wanted if _OWN_PAGE.fullmatch(wanted) else "/", 303)
    if lock := request.app.state.lock:
        if not lock.fits(str(form.get("token", ""))):
            return render(request, "login", 401, error="That is not the token.", wanted=wanted)
        lock.remember(request, response)
    return response


@router.post("/logout")
async def leave(request: Request) -> Response:
    response = RedirectResponse("/login", 303)
    if lock := request.app.state.lock:
        lock.forget(request, response)
    return response
