"""Converting stored bodies, in their order: in this process, and in workers if that takes long."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from tamis.content.stored_body import StoredBody
from tamis.store.reader import StoredPage

# Starting workers costs about half of this, so a short export is better off without them.
SECONDS_ALONE = 0.8
MOST_WORKERS = 8  # One process reads and writes for all of them.
# A worker that took very long over one page would be taken for hung.
LARGEST_FOR_A_WORKER = 2**20


class Original(NamedTuple):
    """A page that is gone has no body."""

    page: StoredPage
    body: StoredBody | None = None

    def size(self) -> int:
        return len(self.page.text) + (len(self.body.data) if self.body else 0)


def converted[R](originals: Iterator[Original], convert: Callable[[Original], R]) -> Iterator[R]:
    """`convert` must pickle, and must not give None."""
    spent = 0.0
    for original in originals:
        if spent >= SECONDS_ALONE:
            yield from _in_workers(chain([original], originals), convert)
            return
        began = time.thread_time()
        result = convert(original)
        spent += time.thread_time() - began
        yield result


def _in_workers[R](originals: Iterator[Original], convert: Callable[[Original], R]) -> Iterator[R]:
    from tamis.inputs.batch_job import mapped
    from tamis.options import WorkOptions
    from tamis.workers.launch import PAGES_A_WORKER, launcher_for

    held = deque[Original]()

    def sent() -> Iterator[Original | None]:
        for original in originals:
            if is_large := original.size() > LARGEST_FOR_A_WORKER:
                held.append(original)
            yield None if is_large else original

    def weight(original: Original | None) -> int:
        return (original or held[-1]).size()

    pages = (MOST_WORKERS - 1) * PAGES_A_WORKER
    with launcher_for(WorkOptions(), pages, killable=False) as launcher:
        for batch in mapped(launcher, _Each(convert), sent(), weight):
            yield from (convert(held.popleft()) if done is None else done for done in batch)


@dataclass(frozen=True)
class _Each[R]:
    convert: Callable[[Original], R]

    def __call__(self, originals: list[Original | None]) -> list[R | None]:
        return [self.convert(original) if original else None for original in originals]
