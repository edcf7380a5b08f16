"""The methods of `Collection` that the interface and the demo are built on.

Each method imports what it needs when it is called, so that a quick command starts quickly.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, TypeVar

from tamis.content import READER
from tamis.export.options import ChunkSelection, ExportOptions, Selection
from tamis.inputs.user_files import load_user_files
from tamis.option_values import Option, checked, line
from tamis.options import (
    CategorizeOptions,
    CrawlOptions,
    ImportOptions,
    RefreshOptions,
    whole_option,
)
from tamis.store import database
from tamis.store.filters import Filters

if TYPE_CHECKING:
    from tamis.deepweb.catalogue import FoundForm
    from tamis.engine.report import Report
    from tamis.export.chunks import Chunk
    from tamis.export.command import Exported
    from tamis.graph.command import Ranking
    from tamis.ingest.command import Imported
    from tamis.labels.categorize import Categorized
    from tamis.labels.evaluate import Evaluation
    from tamis.labels.teach import Lesson, Precision
    from tamis.refresh.history import Change
    from tamis.refresh.prune import Pruning
    from tamis.refresh.remove import Removal
    from tamis.reports.clusters import Cluster
    from tamis.reports.pending import Pending
    from tamis.reports.status import Status
    from tamis.reports.why import Explanation, PageView
    from tamis.search.command import Hit, Results
    from tamis.store.reader import StoredPage
    from tamis.times import When

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def takes(
    options: Callable[P, T],
) -> Callable[[Callable[[BaseCollection, T], R]], Callable[Concatenate[BaseCollection, P], R]]:
    """Give a method the arguments of an options class, so that they are declared only there."""

    def decorate(
        method: Callable[[BaseCollection, T], R],
    ) -> Callable[Concatenate[BaseCollection, P], R]:
        @functools.wraps(method)
        def call(self: BaseCollection, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return method(self, options(*args, **kwargs))

        call.__signature__ = inspect.signature(options.__init__).replace(  # type: ignore[attr-defined]
            return_annotation=method.__annotations__["return"]
        )
        return call

    return decorate


class BaseCollection:
    """All of `Collection` but `serve` and `demo`."""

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

        load_user_files(options)
        with launcher_for(options, options.max_pages) as launcher:
            from tamis.crawl.command import crawl

            return crawl(self._current(), options, launcher)

    @takes(RefreshOptions)
    def refresh(self, options: RefreshOptions) -> Report:
        """Spend at most `budget` requests where the copy is most likely stale.

        With `watch`, this goes on until `stop` is set. `after_round` is given each round's report.
        """
        from tamis.refresh.command import refresh

        load_user_files(options)
        return refresh(self._current(), options)

    @takes(CategorizeOptions)
    def categorize(self, options: CategorizeOptions) -> Iterator[Categorized]:
        """Label the pages in `paths`, or with no path relabel the collection."""
        from tamis.labels.categorize import categorize

        return categorize(self._current(), options)

    @takes(ImportOptions)
    def import_(self, options: ImportOptions) -> Imported:
        """Take WARC files and folders of HTML into the collection."""
        from tamis.ingest.command import import_paths

        load_user_files(options)
        return import_paths(self._current(), options)

    def remove(self, pattern: str, *, dry_run: bool = False) -> Removal:
        """Delete the pages whose addresses match for good, or only say which would go."""
        from tamis.refresh.remove import remove

        return remove(self._current(), checked("pattern", Option("", "", line), pattern), dry_run)

    def prune(self, keep: int, *, dry_run: bool = False) -> Pruning:
        """Drop the bodies of all but the `keep` most valuable pages, or only say which would go."""
        from tamis.refresh.prune import prune

        return prune(self._current(), whole_option("keep", keep, least=0), dry_run)

    def teach(
        self, labels: str | Path | Mapping[str, str | None], *, at_random: bool = False
    ) -> int:
        """Give pages their true topics, from a table or by address, and learn from them.

        Labels of pages drawn `at_random` also count toward `precision`. Gives how many were taken.
        """
        from tamis.labels.teach import teach

        return teach(self._current(), labels, at_random)

    def lessons(self, limit: int = 10, *, at_random: bool = False) -> list[Lesson]:
        """Pages for a person to label: those the model is least sure of, or random kept ones."""
        from tamis.labels.teach import lessons

        return lessons(self._current(), whole_option("limit", limit), at_random)

    def precision(self) -> Precision | None:
        """The share of right labels among the pages checked at random, if any have been."""
        from tamis.labels.teach import precision

        return precision(self._current())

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
        from tamis.search.command import search

        return search(self._current(), query, filters, whole_option("limit", limit), offset, facets)

    @takes(Selection)
    def pages(self, selection: Selection) -> Iterator[StoredPage]:
        """The kept pages, or `all` the stored ones, read as they are asked for."""
        from tamis.export.command import selected_pages

        yield from selected_pages(self._current(), selection)

    @takes(ChunkSelection)
    def chunks(self, selection: ChunkSelection) -> Iterator[Chunk]:
        """The same pages as passages, cut at their headings."""
        from tamis.export.command import selected_chunks

        yield from selected_chunks(self._current(), selection)

    @takes(ExportOptions)
    def export(self, options: ExportOptions) -> Exported:
        """Write to a file in the format that its suffix names, or to a folder of Markdown."""
        from tamis.export.command import export

        return export(self._current(), options)

    def forms(
        self, *, all: bool = False, structured: bool = False, output: str | Path | None = None
    ) -> Iterator[FoundForm]:
        """The search forms of on-topic sites, each once, or `all` the forms of every page.

        With `output`, they are also written to that file before any is given.
        """
        from tamis.deepweb.catalogue import catalogue

        return catalogue(self._current(), all, structured, None if output is None else Path(output))

    def rank(
        self,
        by: Literal["citations", "links", "pagerank", "hub", "authority"] = "citations",
        *,
        top: int | None = 20,
        all: bool = False,
        pages: bool = False,
        topic: str | None = None,
        lang: str | None = None,
        band: Literal["low", "medium", "high"] | None = None,
        plot: str | Path | None = None,
        plot_degrees: str | Path | None = None,
        graph: str | Path | None = None,
    ) -> Ranking:
        """Rank the sites that have kept pages, or the `pages`, by the links of kept pages."""
        from tamis.graph.command import RankQuery, rank

        query = RankQuery(
            by, top and whole_option("top", top), all, pages, Filters(topic, lang), band
        )
        return rank(self._current(), query, plot, plot_degrees, graph)

    def clusters(
        self, k: int | None = None, *, sites: bool = False, plot: str | Path | None = None
    ) -> list[Cluster]:
        """K-means groups of the kept pages or their `sites`, each named by its terms."""
        from tamis.reports.clusters import clusters

        return clusters(self._current(), None if k is None else whole_option("k", k), sites, plot)

    def evaluate(
        self,
        labels: str | Path,
        *,
        results: str | Path | None = None,
        plot: str | Path | None = None,
    ) -> Evaluation:
        """Compare the collection's topics, or those in a file of `results`, with true labels."""
        from tamis.labels.evaluate import evaluate

        return evaluate(self._current(), Path(labels), results, plot)

    def changes(self, *, since: When | None = None, run: int | None = None) -> Iterator[Change]:
        """The changed, new and gone pages that refreshes have found, oldest first."""
        from tamis.refresh.history import changes

        return changes(self._current(), since, run)

    def diff(self, url: str) -> str:
        """How a page's title and text differ from its version before, as a unified diff."""
        from tamis.refresh.history import diff

        return diff(self._current(), url)

    def status(self) -> Status:
        """What the collection holds, its runs, its harvest rate and its freshness."""
        from tamis.reports.status import status

        return status(self._current())

    def pending(self) -> Iterator[Pending]:
        """The addresses that are queued for a later run."""
        from tamis.reports.pending import pending

        return pending(self._current())

    def why(self, url: str) -> Explanation:
        """Why an address was kept, dropped or never fetched."""
        from tamis.reports.why import why

        return why(self._current(), url)

    def page(self, url: str) -> PageView:
        """One stored page, with its reasons, links and versions."""
        from tamis.reports.why import page_view

        return page_view(self._current(), url)

    def _current(self) -> Path:
        """The folder, once its pages have been read by this Tamis.

        One that is read-only, or that a run is writing to, shows the texts that it has.
        """
        if database.exists(self.folder) and database.is_writable(self.folder):
            with database.reading(self.folder) as db:
                is_outdated = db.setting("reader") != READER
            if is_outdated:
                from tamis.ingest.reread import reread

                with suppress(database.BusyError):
                    reread(self.folder)
        return self.folder
