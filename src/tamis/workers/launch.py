"""Starting workers on this machine. Each is a socket to talk over and a way to end it."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from tamis.options import WorkOptions

MOST_DEFAULT_WORKERS = 16
PAGES_A_WORKER = 400
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass
class WorkerLink:
    socket: socket.socket
    kill: Callable[[], None]
    last_words: str = ""


class Launcher(Protocol):
    def wanted(self) -> int:
        """How many workers there should be now."""

    def launch(self) -> WorkerLink: ...


def python_module(
    module: str, *args: str, keep: tuple[int, ...] = (), stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Run a module of Tamis in a new interpreter. The user's script is never imported again.

    Ctrl-C is the parent's to handle, so the child is born with that signal blocked.
    """
    path = os.pathsep.join(filter(None, sys.path[1:] + sys.path[:1]))
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *args],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            pass_fds=keep,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": path},
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


class Processes:
    """The first ones start at once, and do their imports while the coordinator does its own."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._early = [self._start() for _ in range(count)]

    def wanted(self) -> int:
        return self._count

    def launch(self) -> WorkerLink:
        return self._early.pop() if self._early else self._start()

    def close(self) -> None:
        for line in self._early:
            line.kill()
            line.socket.close()

    def _start(self) -> WorkerLink:
        ours, theirs = socket.socketpair()
        with theirs:
            fd = theirs.fileno()
            process = python_module("tamis.workers.child", str(fd), keep=(fd,))

        def kill() -> None:
            process.kill()
            process.wait()

        return WorkerLink(ours, kill)


class InProcess:
    """One worker in a thread. It starts at no cost, but cannot be killed, so no crawl uses it."""

    def wanted(self) -> int:
        return 1

    def launch(self) -> WorkerLink:
        from tamis.workers.worker import serve

        ours, theirs = socket.socketpair()
        threading.Thread(target=serve, args=(theirs,), daemon=True).start()
        return WorkerLink(ours, lambda: None)


@contextmanager
def launcher_for(options: WorkOptions, pages: int, killable: bool = True) -> Iterator[Launcher]:
    """The place where the options say that about `pages` pages should be worked on."""
    if options.ray:
        from tamis.workers.ray_cluster import connected

        with connected(options.ray, options.workers) as cluster:
            yield cluster
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = options.workers or min(cores or 1, MOST_DEFAULT_WORKERS, 1 + pages // PAGES_A_WORKER)
    if count == 1 and not killable:
        yield InProcess()
        return
    processes = Processes(count)
    try:
        yield processes
    finally:
        processes.close()
