"""The methods of `Collection` that only look into it.

Each method imports what it needs when it is called, so that a quick command starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tamis.content import READER
from tamis.options import (
    whole_option,
)
from tamis.store import database
from tamis.store.filters import Filters

if TYPE_CHECKING:
    from tamis.deepweb.catalogue import FoundForm
    from tamis.graph.command import Ranking
    from tamis.labels.evaluate import Evaluation
    from tamis.labels.taught import TaughtLabel
    from tamis.labels.teach import Lesson, Precision
    from tamis.refresh.history import Change, PageVersion
    from tamis.reports.clusters import Cluster, Members
    from tamis.reports.pending import Pending
    from tamis.reports.status import Status
    from tamis.reports.why import Explanation, PageView
    from tamis.search.command import Hit, Results
    from tamis.times import When


class CollectionQueries:
    def __init__(self, folder: str | Path = "tamis-data") -> None:
        self.folder = Path(folder).expanduser()

    def __repr__(self) -> str:
        return f"Collection({str(self.folder)!r})"

    def lessons(self, limit: int = 10, *, at_random: bool = False) -> list[Lesson]:
        """Pages for a person to label: those the model is least sure of, or random kept ones."""
        from tamis.labels.teach import lessons

        return lessons(self._current(), whole_option("limit", limit), at_random)

    def labels(self) -> Iterator[TaughtLabel]:
        """The labels that people have given."""
        from tamis.labels.taught import taught_labels

        return taught_labels(self._current())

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

    def forms(
        self,
        *,
        all: bool = False,
        structured: bool = False,
        topic: str | None = None,
        site: str | None = None,
        output: str | Path | None = None,
    ) -> Iterator[FoundForm]:
        """The search forms of on-topic sites, each once, or `all` the forms of every page.

        With `output`, they are also written to that file before any is given.
        """
        from tamis.deepweb.catalogue import catalogue

        path = None if output is None else Path(output)
        return catalogue(self._current(), all, structured, Filters(topic, site=site), path)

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

    def cluster(self, number: int, k: int | None = None, *, sites: bool = False) -> Members:
        """The pages of one of the groups that `clusters` gives, the most typical first."""
        from tamis.reports.clusters import members

        groups = None if k is None else whole_option("k", k)
        return members(self._current(), whole_option("group", number), groups, sites)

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

    def versions(self, url: str) -> list[PageVersion]:
        """A page's stored versions, oldest first."""
        from tamis.refresh.history import versions

        return versions(self._current(), url)

    def diff(self, url: str, old: int | None = None, new: int | None = None) -> str:
        """How two versions of a page differ, by default its last two, as a unified diff."""
        from tamis.refresh.history import diff

        return diff(self._current(), url, old, new)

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
