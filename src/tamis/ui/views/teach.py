"""Teaching. Answers come a round at a time, since each lesson relabels the whole collection."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData
from starlette.responses import RedirectResponse

from tamis.base_collection import BaseCollection
from tamis.errors import TamisError, UsageError
from tamis.labels.teach import LabelCount, Lesson
from tamis.ui.api import queries
from tamis.ui.failures import status_of
from tamis.ui.jinja import render
from tamis.ui.parameters import Existing, Sent
from tamis.ui.uploads import Uploads

NO_TOPIC = "-"  # No topic can have this name.

_LESSON = pydantic.TypeAdapter(Lesson)

router = APIRouter()


@router.get("/teach")
def teach(
    request: Request,
    collection: Existing,
    lessons: Annotated[Any, Depends(queries.lessons)],
    at_random: bool = False,
    taught: int = 0,
    waiting: int = 0,
) -> Response:
    return _round(request, collection, lessons, at_random, taught=taught, waiting=waiting)


@router.post("/teach")
def answer(request: Request, collection: Existing, form: Sent, at_random: bool = False) -> Response:
    lessons = _lessons_in(form)
    # An answer is named by its page, or a browser that goes back would give it to another.
    answers = {each.url: str(given) for each in lessons if (given := form.get(f"about {each.url}"))}
    try:
        if not answers:
            raise UsageError("Mark at least one page as right or wrong.")
        labels = {url: None if given == NO_TOPIC else given for url, given in answers.items()}
        return _next_round(collection.teach(labels, at_random=at_random), at_random)
    except TamisError as error:
        return _round(request, collection, lessons, at_random, error, answers=answers)


@router.post("/teach/file")
def upload(request: Request, collection: Existing, form: Sent) -> Response:
    at_random = "at_random" in form
    try:
        with closing(Uploads()) as uploads, uploads.closed_on_failure():
            if not (path := uploads.save(form.get("labels"))):
                raise UsageError("Choose a file of labels: an address and a topic in each row.")
            return _next_round(collection.teach(path, at_random=at_random), at_random)
    except TamisError as error:
        lessons = collection.lessons(at_random=at_random)
        return _round(request, collection, lessons, at_random, error, in_file=True)


def _lessons_in(form: FormData) -> list[Lesson]:
    """The form carries its pages, so that a failure can show the same ones with their answers."""
    try:
        return [_LESSON.validate_json(str(each)) for each in form.getlist("lesson")]
    except pydantic.ValidationError as error:
        raise UsageError("These answers cannot be read. Open the Teach page again.") from error


def _next_round(taken: LabelCount, at_random: bool) -> Response:
    counts = f"taught={taken - len(taken.waiting)}&waiting={len(taken.waiting)}"
    return RedirectResponse(f"/teach?{counts}" + "&at_random=1" * at_random, 303)


def _round(
    request: Request,
    collection: BaseCollection,
    lessons: list[Lesson],
    at_random: bool,
    failure: TamisError | None = None,
    **shown: Any,
) -> Response:
    return render(
        request,
        "teach",
        status_of(failure) if failure else 200,
        problem=str(failure or ""),
        lessons=list(map(asdict, lessons)),
        at_random=at_random,
        precision=collection.precision(),
        no_topic=NO_TOPIC,
        **{"answers": {}, "taught": 0, "waiting": 0, "in_file": False} | shown,
    )
