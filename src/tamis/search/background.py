"""Indexing beside a run, in a child, so that the run can be searched and ends with little to do."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tamis.errors import TamisError
from tamis.workers.subprocesses import ChildProcess, ParentProcess

FIRST_PAGES = 100
FIRST_SECONDS = 3.0
POLL_SECONDS = 0.25
LONGEST_ROUND_SECONDS = 10.0


class BackgroundIndexer:
    """The child starts once there is enough to index. It ends when its parent does."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._child: ChildProcess | None = None

    def tick(self, pages: int, seconds: float) -> None:
        if not self._child and (pages >= FIRST_PAGES or (pages and seconds > FIRST_SECONDS)):
            self._child = ChildProcess(__name__, str(self._folder))

    def finish(self) -> None:
        """Index all that has been committed."""
        if self._child:
            with self._child.accept() as connection:
                with suppress(OSError):
                    connection.sendall(b"!")
                status = self._child.process.wait()
            if status == 0:
                return
        from tamis.search.indexer import update_index

        update_index(self._folder)

    def close(self) -> None:
        if self._child:
            self._child.kill()


def _await_finish(parent: ParentProcess, finish: threading.Event) -> None:
    """End this process as soon as the parent has gone. That costs the index only time."""
    with suppress(OSError):
        connection = parent.accept()
        while connection.recv(1):
            finish.set()
    os._exit(1)


def _index_until(folder: Path, finish: threading.Event) -> None:
    """Each commit makes a segment that must be merged later, so the commits grow further apart.

    Pages are indexed as they come all the same, which leaves little for the run's end.
    """
    from tamis.search.indexer import update_index

    def go_on() -> bool:
        if finish.is_set() or time.monotonic() > due:
            return False
        finish.wait(POLL_SECONDS)
        return True

    began = due = time.monotonic()
    while not finish.is_set():
        with suppress(TamisError):  # The last round will meet it again.
            update_index(folder, wait=0, go_on=go_on)
        finish.wait(POLL_SECONDS)  # Others may take the index's lock now.
        due = (now := time.monotonic()) + min(now - began, LONGEST_ROUND_SECONDS)
    update_index(folder)


if __name__ == "__main__":
    finish = threading.Event()
    threading.Thread(target=_await_finish, args=(ParentProcess(), finish), daemon=True).start()
    try:
        _index_until(Path(sys.argv[1]), finish)
    except TamisError:  # The run tries again, and reports it.
        os._exit(1)
    os._exit(0)
