"""Starting, watching and stopping runs."""

from contextlib import closing
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from tamis.engine.manners import manners_in
from tamis.errors import TamisError
from tamis.inputs.seeds import seeds_file
from tamis.inputs.topic_files import read_topics
from tamis.inputs.topic_tables.meanings import NoModelError
from tamis.outcomes import Outcome
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.method import Method
from tamis.store.seeds import seed_urls
from tamis.topics.topic import SEPARATORS, Topic
from tamis.ui import run_form
from tamis.ui.failures import status_of
from tamis.ui.jinja import render
from tamis.ui.parameters import Running, Sent
from tamis.ui.run_checks import checked, problems_of
from tamis.ui.run_form import Command
from tamis.ui.uploads import Uploads

SUCCESSES = (Outcome.STORED, Outcome.UNCHANGED, Outcome.REDIRECTED, Outcome.LISTING)
# The collection does not save these, so the form offers them again.
OFFERED_AGAIN = ("max_pages", "budget", "every", "max_time", "search_engine", "workers", "ray")

router = APIRouter()


def _add_form(command: Command) -> None:
    @router.get(f"/{command}")
    def show(request: Request, runner: Running) -> Response:
        typed, progress = request.app.state.typed.get(command, {}), runner.progress
        if not (progress.error and progress.command == command):
            typed = {name: text for name, text in typed.items() if name in OFFERED_AGAIN}
        return _form(request, command, typed)

    @router.post(f"/{command}")
    def start(request: Request, runner: Running, form: Sent) -> Response:
        typed, uploads = run_form.typed_in(command, form), Uploads()
        try:
            with uploads.closed_on_failure():
                values = run_form.values_in(command, form, uploads)
                runner.start(command, checked(command, values), uploads)
        except TamisError as error:
            problems = problems_of(error, typed)
            failure: dict[str, Any] = {
                "problem": str(error),
                "problems": {name: uploads.reworded(text) for name, text in problems.items()},
                "lost": run_form.not_shown_again(command, form),
            }
            return _form(request, command, typed, status_of(error), **failure)
        request.app.state.typed[command] = typed
        return RedirectResponse(f"/{command}", 303)


for _command in run_form.OPTIONS:
    _add_form(_command)


@router.post("/reading")
def reading(request: Request, form: Sent) -> Response:
    """How a file of seeds or of topics is read, for the form to show as soon as it is chosen."""
    found: dict[str, Any] = {"seeds": [], "titles": [], "others": [], "topics": [], "problem": ""}
    try:
        with closing(Uploads()) as uploads, uploads.closed_on_failure():
            if path := uploads.save(form.get("seeds")):
                found |= seeds_file(path)._asdict()
            if path := uploads.save(form.get("topics")):
                found["topics"] = read_topics(path, files=False)
    except NoModelError:
        pass  # The run downloads the model, by its own proxy, and then says how it read the file.
    except TamisError as error:
        found["problem"] = str(error)
    return render(request, "reading", 400 if found["problem"] else 200, **found)


@router.get("/progress")
def progress(request: Request) -> Response:
    """The part of the page that is fetched again while a run goes on."""
    return render(request, "progress", successes=SUCCESSES, command=None)


@router.post("/stop")
def stop(runner: Running) -> Response:
    runner.stop()
    return RedirectResponse(f"/{runner.progress.command or 'crawl'}", 303)


def _form(
    request: Request, command: Command, typed: dict[str, str], status: int = 200, **failure: Any
) -> Response:
    focus, seeds, method = Focus(), [], Method()
    if database.exists(folder := request.app.state.collection.folder):
        with database.reading(folder) as db:
            focus, seeds, method = Focus.load(db), seed_urls(db, only_given=True), Method.load(db)
    if command == "categorize":
        saved = {"method": method.name, "frequent": str(method.frequent)}
        saved |= {"topic": _as_lines(focus.topics), "exhaustive": "on" * method.exhaustive}
        typed = typed if "topic" in typed else saved | typed
    return render(
        request,
        "run",
        status,
        command=command,
        sections=run_form.sections_of(command),
        typed=typed,
        focus=focus,
        manners=manners_in(focus),
        seeds=seeds,
        successes=SUCCESSES,
        **{"problem": "", "problems": {}, "lost": []} | failure,
    )


def _as_lines(topics: tuple[Topic, ...]) -> str:
    """The topics to edit, unless lines would lose their weights or examples."""
    # The colon keeps a name with commas from being read as a list.
    lines = [
        f"{t.name}: {', '.join(t.keywords)}" if t.keywords or SEPARATORS.search(t.name) else t.name
        for t in topics
    ]
    return "\n".join(lines) if tuple(map(Topic.parse, lines)) == topics else ""
