"""The map of a bulk job: the input in batches, through the crawl's own workers, and in order."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tamis.batches import batches
from tamis.content.formats import may_take_seconds
from tamis.errors import TamisError
from tamis.inputs.documents import files_in, is_archive
from tamis.inputs.items import Item
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome
from tamis.workers.launch import MOST_DEFAULT_WORKERS, PAGES_A_WORKER, Launcher
from tamis.workers.messages import Setup
from tamis.workers.pool import WorkerPool

BATCH_PAGES, BATCH_BYTES = 128, 2 * 2**20
ARCHIVED_PAGE_BYTES = 8000
NAMED_FAILURES = 5

_FAULTS = (Outcome.UNREADABLE, Outcome.TOO_LARGE, Outcome.CUT_SHORT)

log = logging.getLogger("tamis")


def mapped[T, R](
    launcher: Launcher,
    mapper: Callable[[list[T]], list[R]],
    inputs: Iterable[T],
    size_of: Callable[[T], int],
) -> Iterator[list[R]]:
    """The batches depend on the input alone, so no result depends on the number of workers."""
    with closing(WorkerPool(launcher, Setup(mapper=mapper))) as pool:
        yield from pool.map(batches(inputs, size_of, BATCH_PAGES, BATCH_BYTES))


@dataclass(frozen=True)
class EachItem[R]:
    """A mapper that gives `work`'s result for each item, or else the item with its failure."""

    work: Callable[[Item], R]

    def __call__(self, items: list[Item]) -> list[R | Item]:
        return [item if item.failure else self._attempt(item) for item in items]

    def _attempt(self, item: Item) -> R | Item:
        try:
            return self.work(item)
        except UnreadableError as error:
            return item.failed(error.outcome, str(error))
        except Exception as error:  # A parser's bug costs one page, not the job.
            return item.failed(Outcome.UNREADABLE, ascii(error)[:200])


class Tally:
    """Counts the items of a job, and those that gave no page by their reasons."""

    def __init__(self, progress: Callable[[int], None] | None) -> None:
        self._progress = progress
        self.items = 0
        self.skipped = Counter[str]()
        self.last_failure = ""

    def add(self, items: int) -> None:
        self.items += items
        if self._progress:
            self._progress(self.items)

    def skip(self, item: Item) -> None:
        """The first few damaged items are named. Images and redirects are only counted."""
        self.skipped[str(item.failure)] += 1
        detail = f" ({item.detail})" if item.detail else ""
        self.last_failure = f"{item.name}: {item.failure}{detail}"
        if item.failure in _FAULTS and sum(self.skipped[f] for f in _FAULTS) <= NAMED_FAILURES:
            log.warning("Skipped %s.", self.last_failure)

    def conclude(self, paths: Sequence[Path]) -> None:
        if self.items == self.skipped.total():
            last = self.last_failure and f" {self.last_failure}."
            raise TamisError(f"Found no page to read in {', '.join(map(str, paths))}.{last}")
        if self.skipped:
            reasons = ", ".join(f"{count:,} {why}" for why, count in self.skipped.most_common())
            log.warning("Gave no page: %s.", reasons)


def results[R](
    launcher: Launcher,
    mapper: Callable[[list[Item]], list[R | Item]],
    items: Iterable[Item],
    tally: Tally,
) -> Iterator[list[R]]:
    """`mapper` gives a result or a failed item for each item. It must pickle, for the workers."""
    for batch in mapped(launcher, mapper, items, weight_of):
        for failed in (each for each in batch if isinstance(each, Item)):
            tally.skip(failed)
        if good := [each for each in batch if not isinstance(each, Item)]:
            yield good
        tally.add(len(batch))


def rough_count(paths: Sequence[Path]) -> int:
    """About how many pages there are, counted only as far as it decides the number of workers."""
    files = chain.from_iterable(map(files_in, paths))
    return sum(
        Path(name).stat().st_size // ARCHIVED_PAGE_BYTES if is_archive(name) else 1
        for name, _ in islice(files, MOST_DEFAULT_WORKERS * PAGES_A_WORKER)
    )


def weight_of(item: Item) -> int:
    """A batch ends with a PDF or an office file, as several could outlast the pool's patience."""
    return BATCH_BYTES if may_take_seconds(item.body, item.headers) else len(item.body)
