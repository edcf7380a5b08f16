"""Reading documents in a child process, which is ended if one takes too much memory or time.

A small file can expand without bound, in more ways than could be checked beforehand, and native
code cannot be interrupted. So the cost itself is watched.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, cast

import psutil

from tamis.content.documents.extract import Extract
from tamis.errors import TamisError
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome

MOST_MEMORY = 512 * 2**20
# Time on the processor, so that a busy machine refuses no more than an idle one.
MOST_SECONDS = 12.0
# Time on the clock, which must stay under the pool's patience with a silent worker.
LONGEST_WAIT = 24.0
POLL_SECONDS = 0.02

_ENDED = (OSError, EOFError, pickle.UnpicklingError)


class _Child:
    def __init__(self) -> None:
        first = 0 if sys.flags.safe_path else 1  # The user's folder must shadow no module.
        path = os.pathsep.join(filter(None, sys.path[first:] + sys.path[:first]))
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "tamis.content.documents.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": path},
            process_group=0,  # Ctrl-C is the parent's to handle.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._requests = cast(IO[bytes], self._popen.stdin)
        self._answers = cast(IO[bytes], self._popen.stdout)
        self._excess = ""
        try:
            # On Windows, the program that was started is only a launcher for the interpreter.
            self._process = psutil.Process(pickle.load(self._answers))
        except _ENDED as error:
            self._popen.communicate()
            raise TamisError("The reader of PDF and office files does not start.") from error

    def is_fit(self) -> bool:
        """Memory that one document left behind must not count against the next."""
        with suppress(psutil.Error):
            return self._popen.poll() is None and self._process.memory_info().rss < MOST_MEMORY / 4
        return False

    def ask(self, kind: str, body: bytes) -> Extract | tuple[Outcome, str]:
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(done,), daemon=True)
        watcher.start()
        try:
            pickle.dump((kind, body), self._requests)
            self._requests.flush()
            return cast(Extract | tuple[Outcome, str], pickle.load(self._answers))
        except BaseException as error:
            self.close()  # After an interruption, its answer would be taken for the next one's.
            if not isinstance(error, _ENDED):
                raise
            if self._excess:
                return Outcome.TOO_LARGE, f"reading it takes over {self._excess}"
            return Outcome.UNREADABLE, "it crashed the reader"
        finally:
            done.set()
            watcher.join()
            if self._excess:
                self.close()

    def close(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._popen.wait()

    def _watch(self, done: threading.Event) -> None:
        with suppress(psutil.Error):
            began, spent = time.monotonic(), self._seconds()
            while not self._excess:
                if done.wait(POLL_SECONDS):
                    return
                if self._process.memory_info().rss > MOST_MEMORY:
                    self._excess = f"{MOST_MEMORY >> 20} MB of memory"
                elif (
                    self._seconds() - spent > MOST_SECONDS
                    or time.monotonic() - began > LONGEST_WAIT
                ):
                    self._excess = f"{MOST_SECONDS:g} s"
            self._process.kill()

    def _seconds(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system


class Supervisor:
    """Starts the child when it is first needed, and keeps it for the documents that follow."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._lock = threading.Lock()
        atexit.register(self.close)

    def read(self, kind: str, body: bytes) -> Extract:
        with self._lock:
            if not (self._child and self._child.is_fit()):
                self.close()
                self._child = _Child()
            answer = self._child.ask(kind, body)
        if isinstance(answer, Extract):
            return answer
        raise UnreadableError(*answer)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()


supervisor = Supervisor()
