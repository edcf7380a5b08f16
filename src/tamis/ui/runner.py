"""Runs that are started from the interface.

Each runs in a child process, where it cannot hold the interpreter's lock against the pages.
"""

import pickle
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tamis.engine.report import Report
from tamis.errors import TamisError
from tamis.store.database import BusyError
from tamis.ui.uploads import Uploads
from tamis.workers.subprocesses import ChildProcess

STARTING_SECONDS, STOPPING_SECONDS = 10, 20
MOST_NOTES = 5


@dataclass
class Progress:
    """The latest run that this server started. Ask again until `running` is false.

    A crawl or a refresh has a `report` once it is under way, and the `budget` that it was given.
    An import or a categorize counts the `pages` read, and ends with `counts` by outcome or topic.
    """

    command: str | None = None
    running: bool = False
    stopping: bool = False
    report: Report | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    budget: int | None = None
    pages: int = 0
    counts: dict[str, int] | None = None


class Runner:
    """One run at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._starting = folder, threading.Lock()
        self._run: _Run | None = None

    @property
    def progress(self) -> Progress:
        """A copy, so that one page shows one moment."""
        return replace(run.progress) if (run := self._run) else Progress()

    def start(self, command: str, options: dict[str, Any], uploads: Uploads) -> None:
        """Wait for the first report, so that a run that cannot begin raises its reason here."""
        with self._starting:
            if self.progress.running:
                raise BusyError("A run is under way. Stop it, or wait for it to end.")
            before, run = self._run, _Run(self._folder, command, options, uploads)
            self._run = run
            run.has_begun.wait(STARTING_SECONDS)
            if run.failure and not (run.progress.report or run.progress.pages):
                self._run = before
                raise run.failure

    def stop(self) -> None:
        if self._run:
            self._run.stop()

    def close(self) -> None:
        if self._run:
            self._run.close()


class _Run:
    def __init__(self, folder: Path, command: str, options: dict[str, Any], uploads: Uploads):
        self.progress, self.has_begun = Progress(command, running=True), threading.Event()
        self.failure: TamisError | None = None
        self._uploads, self._has_budget = uploads, command == "crawl" or "budget" in options
        self._child = ChildProcess("tamis.ui.child")
        self._connection = self._child.accept()
        # The options may hold secrets, which on a command line anyone could read.
        self._send((folder, command, options))
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def stop(self) -> None:
        if self.progress.running and not self.progress.stopping:
            self.progress.stopping = True
            self._send("stop")

    def close(self) -> None:
        """A kill loses nothing that was committed."""
        self.stop()
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(STOPPING_SECONDS)
        self._child.kill()
        self._listener.join()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # The child has ended, which `_listen` reports.
            self._connection.sendall(pickle.dumps(message))

    def _listen(self) -> None:
        with (
            self._connection,
            self._connection.makefile("rb") as incoming,
            suppress(EOFError, OSError, pickle.UnpicklingError),
        ):
            while True:
                self._take(pickle.load(incoming))
        if (status := self._child.process.wait()) and not self.failure:
            self.failure = TamisError(
                f"The run ended unexpectedly, with status {status}. What it stored is safe."
            )
        self._uploads.close()
        self.progress.error = str(self.failure) if self.failure else None
        self.progress.running = self.progress.stopping = False
        self.has_begun.set()

    def _take(self, message: Report | int | dict[str, int] | TamisError | str) -> None:
        match message:
            case Report():
                self.progress.report = message
                self.progress.budget = message.budget if self._has_budget else None
                self.has_begun.set()
            case int():
                self.progress.pages = message
                self.has_begun.set()
            case dict():
                self.progress.counts = message
            case TamisError():
                self.failure = type(message)(self._uploads.reworded(str(message)))
            case _:
                notes = [*self.progress.notes, self._uploads.reworded(message)]
                self.progress.notes = notes[-MOST_NOTES:]
