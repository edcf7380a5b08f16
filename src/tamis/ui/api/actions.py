"""The routes that label, prune and remove pages."""

from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body

from tamis.base_collection import BaseCollection
from tamis.errors import UsageError
from tamis.labels.evaluate import Evaluation
from tamis.labels.teach import Precision
from tamis.refresh.prune import Pruning
from tamis.refresh.remove import Removal
from tamis.topics.metrics import TopicScore
from tamis.ui.parameters import Existing, Sent
from tamis.ui.uploads import Uploads

_MARS = "https://example.org/mars"

router = APIRouter()


@dataclass(frozen=True)
class Labels:
    """`labels` maps addresses to their true topics, or to null for none."""

    labels: dict[str, str | None]
    at_random: bool = False


@dataclass(frozen=True)
class Taught:
    """How many labels were taken, the precision after them, and the addresses not yet stored."""

    labels: int
    precision: Precision | None
    waiting: list[str]


@dataclass(frozen=True)
class Labelled:
    """A page that a person has labelled."""

    url: str


@dataclass(frozen=True)
class Scores:
    """A row for each topic. `missing` are the labelled addresses that are not stored."""

    rows: list[TopicScore]
    compared: int
    accuracy: float
    macro_f: float
    missing: list[str]


@dataclass(frozen=True)
class Unwanted:
    """Without `yes`, the answer only says what would go. With `seed`, one seed goes and no page."""

    pattern: str
    yes: bool = False
    seed: bool = False


@dataclass(frozen=True)
class Wanted:
    """`keep` pages keep their bodies. Without `yes`, the answer only says what would go."""

    keep: int
    yes: bool = False


@router.post("/teach")
def teach(
    collection: Existing,
    given: Annotated[Labels, Body(examples=[{"labels": {_MARS: "astronomy"}}])],
) -> Taught:
    """Give pages their true topics, and learn from them."""
    taken = collection.teach(given.labels, at_random=given.at_random)
    return Taught(int(taken), collection.precision(), taken.waiting)


@router.post("/unteach")
def unteach(
    collection: Existing, given: Annotated[Labelled, Body(examples=[{"url": _MARS}])]
) -> Labelled:
    """Take back a page's label."""
    collection.unteach(given.url)
    return given


@router.post("/evaluate", openapi_extra={"x-form": "labels=@labels.csv"})
def evaluate(collection: Existing, form: Sent) -> Scores:
    """Score the topics against the file of `labels` in a multipart form."""
    found = evaluation_of(collection, form.get("labels"))
    return Scores(found.rows, found.compared, found.accuracy, found.macro_f, found.missing)


def evaluation_of(collection: BaseCollection, upload: object) -> Evaluation:
    with closing(Uploads()) as uploads, uploads.closed_on_failure():
        if not (path := uploads.save(upload)):
            raise UsageError("Choose a file of labels: an address and a topic in each row.")
        return collection.evaluate(path)


@router.post("/remove")
def remove(
    collection: Existing, given: Annotated[Unwanted, Body(examples=[{"pattern": "/private/"}])]
) -> Removal:
    """Delete the pages whose addresses match, and never fetch them again."""
    return collection.remove(given.pattern, seed=given.seed, dry_run=not given.yes)


@router.post("/prune")
def prune(
    collection: Existing, given: Annotated[Wanted, Body(examples=[{"keep": 500}])]
) -> Pruning:
    """Drop the bodies of the least valuable pages, for good."""
    return collection.prune(given.keep, dry_run=not given.yes)
