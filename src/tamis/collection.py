"""`Collection`: everything that Tamis does, as methods on one folder.

Each method imports what it needs when it is called, so that a quick command starts quickly.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from tamis.options import CrawlOptions, whole_option
from tamis.store import database
from tamis.store.filters import Filters

if TYPE_CHECKING:
    from tamis.crawl.report import Report
    from tamis.search.searching import Hit, Results
    from tamis.store.reader import StoredPage
    from tamis.times import When

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def takes(
    options: Callable[P, T],
) -> Callable[[Callable[[Collection, T], R]], Callable[Concatenate[Collection, P], R]]:
    """Give a method the arguments of an options class, so that they are declared only there."""

    def decorate(method: Callable[[Collection, T], R]) -> Callable[Concatenate[Collection, P], R]:
        @functools.wraps(method)
        def call(self: Collection, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return method(self, options(*args, **kwargs))

        call.__signature__ = inspect.signature(options.__init__).replace(  # type: ignore[attr-defined,misc]
            return_annotation=method.__annotations__["return"]
        )
        return call

    return decorate


class Collection:
    """A folder of pages. Making one touches nothing: the first crawl or import creates it.

    Methods raise `UsageError` for a bad argument and `TamisError` for any other expected failure.
    """

    def __init__(self, folder: str | Path = "tamis-data") -> None:
        self.folder = Path(folder).expanduser()

    def __repr__(self) -> str:
        return f"Collection({str(self.folder)!r})"

    @takes(CrawlOptions)
    def crawl(self, options: CrawlOptions) -> Report:
        """Crawl from `urls`, or go on with the saved crawl. The options are the command's.

        `progress` is called with the `Report` twice a second, and setting `stop` ends the run.
        """
        from tamis.workers.launch import launcher_for

        with launcher_for(options, options.max_pages) as launcher:
            from tamis.crawl.crawling import crawl

            return crawl(self.folder, options, launcher)

    def search(
        self,
        query: str,
        *,
        topic: str | None = None,
        lang: str | None = None,
        site: str | None = None,
        limit: int = 10,
    ) -> list[Hit]:
        """The kept pages that best match any typed text."""
        return self.results(query, Filters(topic, lang, site), limit, facets=False).hits

    def results(
        self, query: str, filters: Filters, limit: int = 10, offset: int = 0, facets: bool = True
    ) -> Results:
        """One page of a search's hits, with the counts of all its matches."""
        from tamis.search.searching import search

        return search(self.folder, query, filters, whole_option("limit", limit), offset, facets)

    def pages(
        self,
        *,
        all: bool = False,
        topic: str | None = None,
        lang: str | None = None,
        site: str | None = None,
        min_score: float | None = None,
        as_of: When | None = None,
    ) -> Iterator[StoredPage]:
        """The kept pages, or `all` the stored ones, read as they are asked for."""
        from tamis.store.reader import page_rows, stored_page
        from tamis.times import moment

        at = None if as_of is None else moment(as_of)
        with database.reading(self.folder) as db:
            yield from map(
                stored_page, page_rows(db, Filters(topic, lang, site, min_score), all, at)
            )
