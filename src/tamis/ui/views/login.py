"""Trading the token for a cookie."""

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.ui.jinja import render

LONGEST_FORM = 8192

router = APIRouter()


@router.get("/login")
def login(request: Request) -> Response:
    return render(request, "login") if request.app.state.lock else RedirectResponse("/", 303)


@router.post("/login")
async def enter(request: Request) -> Response:
    """Anyone can reach this, so it takes no files and little text."""
    form = await request.form(max_files=0, max_fields=1, max_part_size=LONGEST_FORM)
    response = RedirectResponse("/", 303)
    if lock := request.app.state.lock:
        if not lock.fits(str(form.get("token", ""))):
            return render(request, "login", 401, error="That is not the token.")
        lock.remember(request, response)
    return response
