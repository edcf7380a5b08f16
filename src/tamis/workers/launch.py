"""Starting workers: in child processes, in a thread, or on a Ray cluster."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tamis.net.open_files import most_watched
from tamis.options import WorkOptions
from tamis.workers.link import Launcher, WorkerLink
from tamis.workers.subprocesses import ChildProcess

__all__ = ["Launcher", "WorkerLink", "launcher_for"]

MOST_DEFAULT_WORKERS = 16
PAGES_A_WORKER = 400
WORKER_MODULE = "tamis.workers.child"


class Processes:
    """The first ones start at once, and do their imports while the coordinator does its own."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._early = [ChildProcess(WORKER_MODULE) for _ in range(count)]

    def wanted(self) -> int:
        return self._count

    def launch(self) -> WorkerLink:
        child = self._early.pop() if self._early else ChildProcess(WORKER_MODULE)
        try:
            return WorkerLink(child.accept(), child.kill)
        except BaseException:
            child.kill()
            raise

    def close(self) -> None:
        for child in self._early:
            child.kill()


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
    cores = os.process_cpu_count() or 1
    count = options.workers or min(cores, MOST_DEFAULT_WORKERS, 1 + pages // PAGES_A_WORKER)
    if count == 1 and not killable:
        yield InProcess()
        return
    processes = Processes(min(count, most_watched() - 1))
    try:
        yield processes
    finally:
        processes.close()
