"""Indexing beside a run, in a child, so that the run can be searched and ends with little to do."""

import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from tamis.errors import TamisError
from tamis.workers.launch import python_module

FIRST_PAGES = 100
FIRST_SECONDS = 3.0
SHORTEST_PAUSE, LONGEST_PAUSE = 0.5, 10.0


class BackgroundIndexer:
    """The child starts once there is enough to index. It watches a pipe, and so ends with us."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._child: Popen[bytes] | None = None

    def tick(self, pages: int, seconds: float) -> None:
        if not self._child and (pages >= FIRST_PAGES or (pages and seconds > FIRST_SECONDS)):
            self._child = python_module(__name__, str(self._folder), stdin=PIPE)

    def finish(self) -> None:
        """Index all that has been committed."""
        if self._child:
            self._child.communicate(b"!")
            if self._child.returncode == 0:
                return
        from tamis.search.indexer import update_index

        update_index(self._folder)

    def close(self) -> None:
        if self._child:
            with self._child:
                self._child.kill()


def _follow(folder: Path, pipe: int) -> None:
    """Each round makes a segment that must be merged later, so the rounds grow further apart."""
    from tamis.search.indexer import update_index

    began, pause = time.monotonic(), 0.0
    while not select.select([pipe], [], [], pause)[0]:
        with suppress(TamisError):  # The last round will meet it again.
            update_index(folder, wait=0)
        pause = min(SHORTEST_PAUSE + (time.monotonic() - began) / 8, LONGEST_PAUSE)
    if os.read(pipe, 1):
        update_index(folder)


if __name__ == "__main__":
    try:
        _follow(Path(sys.argv[1]), sys.stdin.fileno())
    except TamisError:  # The run tries again, and reports it.
        os._exit(1)
    os._exit(0)
