"""The methods of `Collection` that the interface and the demo are built on.

Each method imports what it needs when it is called, so that a quick command starts quickly.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate

from tamis.collection_queries import CollectionQueries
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

if TYPE_CHECKING:
    from tamis.engine.report import Report
    from tamis.export.chunks import Chunk
    from tamis.export.command import Exported
    from tamis.ingest.command import Imported
    from tamis.labels.categorize import Categorized
    from tamis.labels.teach import LabelCount
    from tamis.refresh.prune import Pruning
    from tamis.refresh.remove import Removal
    from tamis.store.reader import StoredPage


def takes[**P, T, R](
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


class BaseCollection(CollectionQueries):
    """All of `Collection` but `serve` and `demo`."""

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

    def remove(self, pattern: str, *, seed: bool = False, dry_run: bool = False) -> Removal:
        """Delete the pages whose addresses match for good, or only say which would go.

        With `seed`, it is one address, which only stops being a seed.
        """
        from tamis.refresh.remove import remove, remove_seed

        pattern = checked("pattern", Option("", "", line), pattern)
        return (remove_seed if seed else remove)(self._current(), pattern, dry_run)

    def prune(self, keep: int, *, dry_run: bool = False) -> Pruning:
        """Drop the bodies of all but the `keep` most valuable pages, or only say which would go."""
        from tamis.refresh.prune import prune

        return prune(self._current(), whole_option("keep", keep, least=0), dry_run)

    def teach(
        self, labels: str | Path | Mapping[str, str | None], *, at_random: bool = False
    ) -> LabelCount:
        """Give pages their true topics, from a table or by address, and learn from them.

        Labels of pages drawn `at_random` also count toward `precision`. Gives how many were taken.
        """
        from tamis.labels.teach import teach

        return teach(self._current(), labels, at_random)

    def unteach(self, url: str) -> None:
        """Take back a person's label, so that the model judges the page again."""
        from tamis.labels.teach import unteach

        unteach(self._current(), url)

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
