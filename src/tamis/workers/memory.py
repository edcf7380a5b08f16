"""Sharing a machine's memory among its workers.

Reading a page takes about ten times its size, so workers take turns at large ones. They also take
turns at downloads that are larger than their part of the room. The pool hands out both.
"""

import ctypes
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tamis.net.body_budget import BodyBudget
from tamis.net.content_encoding import LARGEST_DOCUMENT
from tamis.net.http import Response
from tamis.workers.messages import Channel, Task

LARGE_PAGE = 2 * 2**20
BYTES_BEING_READ = 24 * 2**20
LOANS = 2


@dataclass(frozen=True)
class Turn:
    """A worker asks with it, and the pool grants it by sending it back. A size of 0 ends it.

    It is for reading the response to a `task`, or with none, a loan for one download.
    """

    task: int | None
    size: int


@dataclass(frozen=True)
class Share:
    """How many workers are on the machine."""

    workers: int


class _Turns:
    """Granted in the order of asking, while their sizes fit together. One alone always fits."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._asked: dict[tuple[Channel, int | None], Turn] = {}
        self._granted: dict[tuple[Channel, int | None], Turn] = {}

    def hear(self, worker: Channel, turn: Turn) -> None:
        self._granted.pop((worker, turn.task), None)
        if turn.size:
            self._asked[worker, turn.task] = turn
        self._grant()

    def forget(self, worker: Channel) -> None:
        for turns in (self._asked, self._granted):
            for key in [key for key in turns if key[0] is worker]:
                del turns[key]
        self._grant()

    def _grant(self) -> None:
        while self._asked:
            key, turn = next(iter(self._asked.items()))
            taken = sum(each.size for each in self._granted.values())
            if taken and taken + turn.size > self._room:
                return
            self._granted[key] = self._asked.pop(key)
            key[0].send(turn)


class MachineMemory:
    """The pool's side, for one machine."""

    def __init__(self) -> None:
        self._workers: list[Channel] = []
        self._reading, self._loans = _Turns(BYTES_BEING_READ), _Turns(LOANS)

    def join(self, worker: Channel) -> None:
        self._workers.append(worker)
        self._share()

    def leave(self, worker: Channel) -> None:
        self._workers.remove(worker)
        self._reading.forget(worker)
        self._loans.forget(worker)
        self._share()

    def hear(self, worker: Channel, turn: Turn) -> None:
        (self._loans if turn.task is None else self._reading).hear(worker, turn)
        if not turn.size:  # The pool's own process has just had a large page too.
            _release_freed_memory()

    def _share(self) -> None:
        for worker in self._workers:
            worker.send(Share(len(self._workers)))


class WorkerMemory:
    """A worker's side: its loan, and the responses that wait for their turn."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._waiting: dict[int, tuple[Task, Response]] = {}
        self._granted: deque[int] = deque()
        self._read: list[int] = []
        self._has_asked = self._is_lent = self._is_untidy = False

    @property
    def held_bytes(self) -> int:
        return sum(len(response.body) for _, response in self._waiting.values())

    @property
    def is_due(self) -> bool:
        return bool(self._granted or self._read)

    def hear(self, message: Turn | Share, budget: BodyBudget) -> None:
        if isinstance(message, Share):
            budget.fetchers = message.workers
        elif message.task is None:
            self._is_lent = budget.has_loan = True
        else:
            self._granted.append(message.task)

    def hold(self, task: Task, response: Response) -> None:
        """A compressed body has not been unpacked to its end, so it may be of any size."""
        is_plain = len(response.body) > LARGE_PAGE and "content-encoding" not in response.headers
        self._waiting[task.id], self._is_untidy = (task, response), True
        self._channel.send(Turn(task.id, len(response.body) if is_plain else LARGEST_DOCUMENT))

    def due(self) -> Iterator[tuple[Task, Response]]:
        """At most one, so that the worker is never long silent."""
        if self._granted:
            self._read.append(task := self._granted.popleft())
            yield self._waiting.pop(task)

    def settle(self, budget: BodyBudget) -> None:
        """Give back what is no longer used, and ask for a loan if one is wanted."""
        if self._read or self._is_untidy:
            self._is_untidy = self._channel.is_backed_up
            _release_freed_memory()
        while self._read:  # This follows the result, so the turn lasts until the pool has that.
            self._channel.send(Turn(self._read.pop(), 0))
        if self._is_lent and not budget.is_overdrawn:
            self._has_asked = self._is_lent = budget.has_loan = False
            self._channel.send(Turn(None, 0))
        if budget.wants_loan and not self._has_asked:
            self._has_asked = True
            self._channel.send(Turn(None, 1))


def _release_freed_memory() -> None:
    """glibc keeps what a large page took for the next, though that is another process's."""
    with suppress(AttributeError, OSError, TypeError):  # Other systems have no such call.
        ctypes.CDLL(None).malloc_trim(0)
