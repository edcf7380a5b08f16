"""A run as a child process of the interface.

It is sent its options, and sends back reports or counts, notes, and at most one failure.
"""

import gc
import logging
import pickle
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tamis.base_collection import BaseCollection
from tamis.errors import TamisError
from tamis.workers.subprocesses import ParentProcess


class _Interface(logging.Handler):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection, self._sending = connection, threading.Lock()
        self.incoming = connection.makefile("rb")

    def emit(self, record: logging.LogRecord) -> None:
        self.send(record.getMessage())

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._connection.sendall(pickle.dumps(message))

    def await_stop(self, stop: threading.Event) -> None:
        """The socket also closes when the server is killed, so no run outlives it."""
        with suppress(EOFError, OSError):
            pickle.load(self.incoming)
        stop.set()


def main() -> None:
    gc.set_threshold(50_000)
    interface, stop = _Interface(ParentProcess().accept()), threading.Event()
    logging.getLogger("tamis").addHandler(interface)
    logging.getLogger("tamis").setLevel(logging.INFO)
    folder, command, options = pickle.load(interface.incoming)
    threading.Thread(target=interface.await_stop, args=(stop,), daemon=True).start()
    try:
        _carry_out(BaseCollection(folder), command, options, interface.send, stop)
    except TamisError as error:
        interface.send(error)


def _carry_out(
    collection: BaseCollection,
    command: str,
    options: dict[str, Any],
    send: Callable[[object], None],
    stop: threading.Event,
) -> None:
    def count(pages: int) -> None:
        if stop.is_set():
            raise TamisError(f"The {command} was stopped. What it had stored is safe.")
        send(pages)

    if command == "import":
        done = collection.import_(**options, progress=count)
        send({"stored": done.stored, "kept": done.kept, "already there": done.known} | done.skipped)
    elif command == "categorize":
        collection.categorize(**options, progress=count)
        send(collection.status().topics)
    else:
        getattr(collection, command)(**options, progress=send, stop=stop)


if __name__ == "__main__":
    main()
