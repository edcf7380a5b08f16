"""What routes take: the collection, the runner, and the query parameters that several share."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from starlette.datastructures import FormData

from tamis.base_collection import BaseCollection
from tamis.errors import UsageError
from tamis.store import database
from tamis.store.filters import Filters
from tamis.ui.failures import NoCollectionError
from tamis.ui.runner import Runner

MOST_ROWS = 1000
MOST_FILES = 5000


@dataclass(frozen=True)
class Rows[T]:
    """A stretch of a longer list. `more` is true when the list goes on."""

    rows: list[T]
    more: bool


@dataclass(frozen=True)
class Window:
    limit: int
    offset: int

    def onto[T](self, records: Iterable[T]) -> Rows[T]:
        rows = list(islice(records, self.offset, self.offset + self.limit + 1))
        return Rows(rows[: self.limit], len(rows) > self.limit)

    def counted[T](self, records: Iterable[T]) -> tuple[Rows[T], int]:
        """The same, with the length of the whole list."""
        rows, total, end = [], 0, self.offset + self.limit
        for total, record in enumerate(records, 1):
            rows += [record] * (self.offset < total <= end)
        return Rows(rows, total > end), total


async def _window(
    limit: Annotated[int, Query(ge=1, le=MOST_ROWS, description="Rows to give.")] = 20,
    offset: Annotated[int, Query(ge=0, le=10**9, description="Rows to pass over.")] = 0,
) -> Window:
    return Window(limit, offset)


async def _filters(
    topic: Annotated[str | None, Query(description="Only pages on this topic.")] = None,
    lang: Annotated[str | None, Query(description="Only pages in this language.")] = None,
    site: Annotated[str | None, Query(description="Only pages of this site.")] = None,
) -> Filters:
    return Filters(topic, lang, site)


async def _chosen(
    filters: Annotated[Filters, Depends(_filters)],
    all: Annotated[bool, Query(description="Every stored page, not only the kept ones.")] = False,
    match: Annotated[list[str] | None, Query(description="Only addresses that hold this.")] = None,
    since: Annotated[str | None, Query(description="Only what is new, changed or gone.")] = None,
    as_of: Annotated[str | None, Query(description="The pages as they were then.")] = None,
    min_score: Annotated[float | None, Query(description="Only pages this relevant.")] = None,
    field: Annotated[list[str] | None, Query(description="NAME=CSS or NAME=CSS@ATTRIBUTE.")] = None,
    markdown: Annotated[bool, Query(description="Give the text as Markdown.")] = False,
    no_links: Annotated[bool, Query(description="Markdown without addresses.")] = False,
) -> dict[str, Any]:
    """The arguments of `pages`, `chunks` and `export`."""
    if any(pattern.lstrip().startswith("re:") for pattern in _lines(match)):
        # Any page can make a browser send a GET, and such a pattern can take for ever.
        raise UsageError("Here match takes wildcards. A regular expression needs the command line.")
    which: dict[str, Any] = {"all": all, "match": _lines(match), "since": since, "as_of": as_of}
    which["min_score"] = min_score
    form = {"field": _lines(field), "markdown": markdown, "no_links": no_links}
    return {"topic": filters.topic, "lang": filters.lang, "site": filters.site, **which, **form}


def _lines(values: list[str] | None) -> list[str]:
    """A program repeats a parameter, and a form sends lines."""
    return [line.strip() for value in values or () for line in value.splitlines() if line.strip()]


async def _collection(request: Request) -> BaseCollection:
    collection: BaseCollection = request.app.state.collection
    if not database.exists(collection.folder):
        raise NoCollectionError("There is no collection yet. Start a crawl to make one.")
    return collection


async def _runner(request: Request) -> Runner:
    runner: Runner = request.app.state.runner
    return runner


async def _form(request: Request) -> AsyncIterator[FormData]:
    async with request.form(max_files=MOST_FILES) as form:
        yield form


Sent = Annotated[FormData, Depends(_form)]
Existing = Annotated[BaseCollection, Depends(_collection)]
Running = Annotated[Runner, Depends(_runner)]
Filtered = Annotated[Filters, Depends(_filters)]
Chosen = Annotated[dict[str, Any], Depends(_chosen)]
Windowed = Annotated[Window, Depends(_window)]
Address = Annotated[str, Query(description="The address of a page.")]
Groups = Annotated[int | None, Query(description="How many groups. Default: the best fit.")]
OfSites = Annotated[bool, Query(description="Group sites, not pages.")]
Version = Annotated[int | None, Query(description="A version's number, from 1.")]
RunNumber = Annotated[int | None, Query(ge=1, le=10**12, description="Only this run's.")]
