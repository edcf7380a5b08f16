"""A worker as a Ray actor, bridged to a local socket, which is all that the pool sees."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from tamis.workers.link import WorkerLink
from tamis.workers.pool import SILENT_SECONDS
from tamis.workers.subprocesses import ONE_THREAD

MONITOR_SECONDS = 1.0
UNREAD_SECONDS = 0.9 * SILENT_SECONDS
PIECE_BYTES = 4 * 2**20


class Actor:
    """The usual worker loop, with a call to write to its socket and a call to read from it.

    A call to read comes at least as often as the worker's heartbeat. If none has come for long, the
    node was cut off, and the pool is about to give its tasks to others. So it must begin no more.
    """

    def __init__(self) -> None:
        os.environ.update(ONE_THREAD)
        from tamis.workers.worker import serve

        self._socket, theirs = socket.socketpair()
        threading.Thread(target=serve, args=(theirs,), daemon=True).start()
        self._read_by = float("inf")

    def push(self, data: bytes) -> None:
        if time.monotonic() < self._read_by:
            self._socket.sendall(data)

    def pull(self) -> bytes:
        if time.monotonic() >= self._read_by:
            return b""
        self._read_by = float("inf")
        data = self._socket.recv(PIECE_BYTES)
        self._read_by = time.monotonic() + UNREAD_SECONDS
        return data


class Bridge:
    """One call at a time in each direction keeps the bytes in order."""

    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray, self._actor = ray, actor
        self._has_answered, self.ended = False, threading.Event()
        ours, self._socket = socket.socketpair()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, PIECE_BYTES)
        self.link = WorkerLink(ours, self.end)
        self.threads = [threading.Thread(target=f, daemon=True) for f in (self._push, self._pull)]
        for thread in self.threads:
            thread.start()

    @property
    def is_running(self) -> bool:
        return any(thread.is_alive() for thread in self.threads)

    def end(self) -> None:
        if not self.ended.is_set():
            self.ended.set()
            self.link.socket.close()
            with suppress(self._ray.exceptions.RayError):
                self._ray.kill(self._actor)

    def _push(self) -> None:
        with self._hanging_up():
            while data := self._socket.recv(PIECE_BYTES):
                self._ray.get(self._actor.push.remote(data))

    def _pull(self) -> None:
        """It reads on while the pool is busy, or the actor would think itself cut off."""
        with self._socket:
            with self._hanging_up(), ThreadPoolExecutor(1) as writer:
                while data := self._ray.get(self._actor.pull.remote()):
                    self._has_answered = True
                    writer.submit(self._socket.sendall, data)
            self.threads[0].join()

    @contextmanager
    def _hanging_up(self) -> Iterator[None]:
        try:
            yield
        except (self._ray.exceptions.RayError, OSError) as error:
            self.link.error = self.link.error or str(error).strip().rpartition("\n")[2]
            if not self._has_answered:  # Its node may be dead: let the monitor see that first.
                self.ended.wait(2 * MONITOR_SECONDS)
        finally:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
