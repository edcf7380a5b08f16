"""Starting, watching and stopping crawls and refreshes."""

from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.errors import TamisError
from tamis.outcomes import Outcome
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.seeds import seed_urls
from tamis.ui import run_form
from tamis.ui.failures import status_of
from tamis.ui.jinja import render
from tamis.ui.parameters import Running, Sent
from tamis.ui.run_form import Command
from tamis.ui.uploads import Uploads

SUCCESSES = (Outcome.STORED, Outcome.UNCHANGED, Outcome.REDIRECTED, Outcome.LISTING)
# The collection saves what to collect. These it does not, so the form offers them again.
OFFERED_AGAIN = run_form.FETCHING | {"max_pages", "budget", "every", "search_engine"}

router = APIRouter()


def _add_form(command: Command) -> None:
    @router.get(f"/{command}")
    def show(request: Request, runner: Running) -> Response:
        typed = request.app.state.typed.get(command, {})
        if not runner.progress.error:
            typed = {name: text for name, text in typed.items() if name in OFFERED_AGAIN}
        return _form(request, command, typed)

    @router.post(f"/{command}")
    def start(request: Request, runner: Running, form: Sent) -> Response:
        typed, uploads = run_form.typed_in(command, form), Uploads()
        try:
            with uploads.closed_on_failure():
                values = run_form.values_in(command, form, uploads)
                runner.start(command, run_form.checked(command, values), uploads)
        except TamisError as error:
            lost = run_form.not_shown_again(command, form)
            return _form(request, command, typed, status_of(error), problem=str(error), lost=lost)
        request.app.state.typed[command] = typed
        return RedirectResponse(f"/{command}", 303)


for _command in run_form.OPTIONS:
    _add_form(_command)


@router.get("/progress")
def progress(request: Request) -> Response:
    """The part of the page that is fetched again while a run goes on."""
    return render(request, "progress", successes=SUCCESSES)


@router.post("/stop")
def stop(runner: Running) -> Response:
    runner.stop()
    return RedirectResponse(f"/{runner.progress.command or 'crawl'}", 303)


def _form(
    request: Request, command: Command, typed: dict[str, str], status: int = 200, **failure: Any
) -> Response:
    focus, seeds = Focus(), []
    if database.exists(folder := request.app.state.collection.folder):
        with database.reading(folder) as db:
            focus, seeds = Focus.load(db), seed_urls(db, only_given=True)
    return render(
        request,
        "run",
        status,
        command=command,
        sections=run_form.sections_of(command),
        typed=typed,
        focus=focus,
        seeds=seeds,
        successes=SUCCESSES,
        **{"problem": "", "lost": []} | failure,
    )
