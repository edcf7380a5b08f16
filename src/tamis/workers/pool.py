"""The running workers: handing out tasks, gathering results, and outliving any worker's death."""

import itertools
import selectors
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tamis.errors import TamisError
from tamis.net.open_files import most_watched
from tamis.workers.link import Launcher, WorkerLink
from tamis.workers.memory import MachineMemory, Turn
from tamis.workers.messages import Channel, Kind, Machine, Result, Setup, Task
from tamis.workers.placement import (
    Assignment,
    Placement,
    WorkerStats,
    observe,
    reconsider_idle,
    weights_of,
)
from tamis.workers.spacing import Begun, Spacing, Submission

SILENT_SECONDS = 30.0
STARTING_SECONDS = 120.0
FAILED_STARTS = 3
BATCHES_A_WORKER = 3


@dataclass(eq=False)
class _PooledWorker:
    link: WorkerLink
    channel: Channel
    heard_at: float
    stats: WorkerStats = field(default_factory=WorkerStats)
    tasks: dict[int, tuple[Task, Assignment]] = field(default_factory=dict)
    unsent: list[Task] = field(default_factory=list)
    memory: MachineMemory | None = None


class WorkerPool:
    """A task whose worker dies is returned as lost. Submitted `alone`, it gets its own worker."""

    def __init__(
        self, launcher: Launcher, setup: Setup, placement: Placement | None = None
    ) -> None:
        self._launcher, self._setup = launcher, setup
        self._placement = placement or Placement(weights_of())
        self._selector = selectors.DefaultSelector()
        self._running: dict[WorkerStats, _PooledWorker] = {}
        self._isolated: _PooledWorker | None = None
        self._unstarted: list[Submission] = []
        self._spacing = Spacing()
        self._candidates: list[WorkerStats] = []
        self._machines = defaultdict[str, MachineMemory](MachineMemory)
        self._failed_starts = self._most_running = 0
        self._checked_at = self._last_death_at = 0.0
        self.up_since = float("inf")  # When the first worker was ready.
        self.workers: list[WorkerStats] = []
        self._check(time.monotonic())
        # The first ones count before they are up, or the quickest to start would get every seed.
        self._candidates = list(self._running)

    def __len__(self) -> int:
        return len(self._running)

    @property
    def can_isolate(self) -> bool:
        return not (self._spacing.alone or (self._isolated and self._isolated.tasks))

    def submit(self, task: Task, assignment: Assignment, alone: bool = False) -> None:
        """Queue a task. It leaves with the next `send`, or when its site's delay allows."""
        if assignment.delay and task.request:
            self._spacing.hold(task, assignment, alone)
        else:
            self._assign(task, assignment, alone)

    def send(self) -> None:
        """Send the tasks that are queued and due."""
        for submission in self._spacing.due(time.monotonic()):
            self._assign(*submission)
        for worker in self._all():
            if worker.unsent:
                worker.channel.send(worker.unsent)
                worker.unsent = []

    def collect(self, seconds: float) -> tuple[list[Result], list[Task]]:
        """Send what is queued, and wait at most `seconds` for results and for lost tasks."""
        self.send()
        seconds = min(seconds, self._spacing.next_due() - time.monotonic())
        for worker in self._all():
            events = selectors.EVENT_READ | selectors.EVENT_WRITE * worker.channel.is_backed_up
            self._selector.modify(worker.link.socket, events, worker)
        results: list[Result] = []
        lost: list[Task] = []
        for key, _ in self._selector.select(seconds):
            try:
                key.data.channel.flush()
                for message in key.data.channel.receive():
                    results += self._receive(key.data, message)
            except EOFError:
                lost += self._remove(key.data)
        if (now := time.monotonic()) > self._checked_at + 1 or not self._running:
            lost += self._check(now)
        while self._unstarted:
            self._assign(*self._unstarted.pop())
        return results, lost

    def map(self, batches: Iterable[Any]) -> Iterator[Any]:
        """The setup's mapper on each batch, in order, with a bounded number under way."""
        numbered, done = enumerate(batches), dict[int, Any]()
        order, retries, tried = deque[int](), deque[Task](), set[int]()
        while True:
            for number, batch in itertools.islice(
                numbered, max(0, BATCHES_A_WORKER * len(self) - len(order))
            ):
                order.append(number)
                self.submit(Task(number, Kind.MAP, payload=batch), Assignment())
            if not order:
                return
            if retries and self.can_isolate:
                self.submit(retries.popleft(), Assignment(), alone=True)
            results, lost = self.collect(0.2)
            done |= {result.id: result.payload for result in results}
            if any(task.id in tried for task in lost):
                raise TamisError("One of the inputs has killed two workers.")
            tried.update(task.id for task in lost)
            retries += lost
            while order and order[0] in done:
                yield done.pop(order.popleft())

    def close(self) -> None:
        for worker in self._all():
            self._end(worker)
        self._selector.close()

    def _assign(self, task: Task, assignment: Assignment, alone: bool) -> None:
        if task.request and task.request.cookies:
            assignment.is_signed_in = True
        if alone:
            worker = self._isolated = self._isolated_worker()
        else:
            workers = self._candidates or list(self._running)
            worker = self._running[self._placement.place(assignment, workers)]
        worker.tasks[task.id] = (task, assignment)
        worker.unsent.append(task)
        worker.stats.queued += 1

    def _all(self) -> list[_PooledWorker]:
        return [*self._running.values(), *([self._isolated] if self._isolated else [])]

    def _isolated_worker(self) -> _PooledWorker:
        """A worker for a task that must run alone.

        One that has been silent since the last death may be dead too, and the task would be blamed.
        """
        worker = self._isolated
        if worker and (worker.tasks or worker.heard_at > self._last_death_at):
            return worker
        if worker:
            self._end(worker)
        return self._start()

    def _start(self) -> _PooledWorker:
        link = self._launcher.launch()
        worker = _PooledWorker(link, Channel(link.socket), time.monotonic())
        worker.channel.send(self._setup)
        self._selector.register(link.socket, selectors.EVENT_READ, worker)
        self.workers.append(worker.stats)
        return worker

    def _receive(
        self, worker: _PooledWorker, message: Machine | Turn | Begun | list[Result]
    ) -> list[Result]:
        worker.heard_at, stats = time.monotonic(), worker.stats
        if isinstance(message, Machine):
            stats.machine, self._failed_starts = message, 0
            self.up_since = min(self.up_since, worker.heard_at)
            if worker is not self._isolated and stats not in self._candidates:
                self._candidates.append(stats)
            worker.memory = self._machines[message.name.rpartition(":")[0]]
            worker.memory.join(worker.channel)
            return []
        if isinstance(message, Begun):
            self._spacing.confirm(message.task, worker.heard_at)
            return []
        assert worker.memory
        if isinstance(message, Turn):
            worker.memory.hear(worker.channel, message)
            return []
        for result in message:
            task, assignment = worker.tasks.pop(result.id)
            self._spacing.confirm(result.id, worker.heard_at)  # It may never have connected.
            stats.queued -= 1
            if result.page or task.kind is Kind.MAP:  # Other tasks are too light to show speed.
                stats.time(result.work)
            if task.request:
                observe(stats, assignment, result)
        return message

    def _check(self, now: float) -> list[Task]:
        """End the workers that hang, and start those that are missing."""
        was_away, self._checked_at = now > self._checked_at + 5, now
        lost = []
        for worker in self._all():
            allowed = SILENT_SECONDS if worker.stats.machine else STARTING_SECONDS
            if was_away:  # This process was suspended or busy, so it could not have heard.
                worker.heard_at = now
            elif now > worker.heard_at + allowed:
                lost += self._remove(worker)
        wanted = min(self._launcher.wanted(), most_watched() - 1)  # One is for isolated tasks.
        for _ in range(wanted - len(self._running)):
            worker = self._start()
            self._running[worker.stats] = worker
        self._most_running = max(self._most_running, len(self._running))
        reconsider_idle(self._candidates)
        return lost

    def _remove(self, worker: _PooledWorker) -> list[Task]:
        """Give the tasks lost with a worker. If it never started, they go to another instead."""
        self._end(worker)
        self._last_death_at = time.monotonic()
        worker.stats.is_gone, was_alone = True, worker is self._isolated
        self._running.pop(worker.stats, None)
        self._candidates = [stats for stats in self._candidates if not stats.is_gone]
        self._isolated = None if was_alone else self._isolated
        if worker.stats.machine:
            for task_id in worker.tasks:
                self._spacing.confirm(task_id, self._last_death_at)
            return [task for task, _ in worker.tasks.values()]
        self._failed_starts += 1
        if self._failed_starts >= FAILED_STARTS * self._most_running:
            raise TamisError(f"The workers do not start. {worker.link.error}".strip())
        self._unstarted += [
            (task, assignment, was_alone) for task, assignment in worker.tasks.values()
        ]
        return []

    def _end(self, worker: _PooledWorker) -> None:
        with suppress(KeyError):
            self._selector.unregister(worker.link.socket)
        worker.link.socket.close()
        worker.link.kill()
        if worker.memory:
            worker.memory.leave(worker.channel)
