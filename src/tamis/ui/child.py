"""A run as a child of the interface: `python -m tamis.ui.child FD`.

It is sent its options, and sends back reports, notes and at most one failure.
"""

import gc
import logging
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from tamis.collection import Collection
from tamis.errors import TamisError


class _Parent(logging.Handler):
    def __init__(self, fd: int) -> None:
        super().__init__()
        self.line, self._turn = Connection(fd), threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(record.getMessage())

    def tell(self, message: object) -> None:
        with self._turn, suppress(OSError):
            self.line.send(message)

    def await_stop(self, stop: threading.Event) -> None:
        """The line also closes when the server is killed, so no run outlives it."""
        with suppress(EOFError, OSError):
            self.line.recv()
        stop.set()


def main(fd: int) -> None:
    gc.set_threshold(50_000)
    parent, stop = _Parent(fd), threading.Event()
    logging.getLogger("tamis").addHandler(parent)
    logging.getLogger("tamis").setLevel(logging.INFO)
    folder, command, options = parent.line.recv()
    threading.Thread(target=parent.await_stop, args=(stop,), daemon=True).start()
    try:
        getattr(Collection(folder), command)(**options, progress=parent.tell, stop=stop)
    except TamisError as error:
        parent.tell(error)


if __name__ == "__main__":
    main(int(sys.argv[1]))
