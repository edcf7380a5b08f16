"""The running workers: handing out tasks, gathering results, and outliving any worker's death."""

import itertools
import selectors
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tamis.errors import TamisError
from tamis.workers.launch import Launcher, WorkerLink
from tamis.workers.messages import Channel, Kind, Machine, Result, Setup, Task
from tamis.workers.placement import Assignment, Placement, WorkerStats, forgive, observe, weights_of

SILENT_SECONDS = 30.0
STARTING_SECONDS = 120.0
FALSE_STARTS = 3
BATCHES_A_WORKER = 3


@dataclass(eq=False)
class _Member:
    line: WorkerLink
    channel: Channel
    heard_at: float
    stats: WorkerStats = field(default_factory=WorkerStats)
    tasks: dict[int, tuple[Task, Assignment]] = field(default_factory=dict)
    unsent: list[Task] = field(default_factory=list)


class WorkerPool:
    """A task whose worker dies comes back as lost. Tried `alone`, it has a worker to itself."""

    def __init__(
        self, launcher: Launcher, setup: Setup, placement: Placement | None = None
    ) -> None:
        self._launcher, self._setup = launcher, setup
        self._placement = placement or Placement(weights_of())
        self._selector = selectors.DefaultSelector()
        self._members: dict[WorkerStats, _Member] = {}
        self._isolated: _Member | None = None
        self._unbegun: list[tuple[Task, Assignment, bool]] = []
        self._candidates: list[WorkerStats] = []
        self._false_starts = self._most_members = 0
        self._checked_at = self._buried_at = 0.0
        self.workers: list[WorkerStats] = []
        self._check(time.monotonic())
        # The first ones count before they are up, or the quickest to start would get every seed.
        self._candidates = list(self._members)

    def __len__(self) -> int:
        return len(self._members)

    @property
    def can_isolate(self) -> bool:
        return not (self._isolated and self._isolated.tasks)

    def submit(self, task: Task, assignment: Assignment, alone: bool = False) -> None:
        """Queue a task. It leaves with the next `collect`."""
        if alone:
            member = self._isolated = self._for_suspect()
        else:
            workers = self._candidates or list(self._members)
            member = self._members[self._placement.place(assignment, workers)]
        member.tasks[task.id] = (task, assignment)
        member.unsent.append(task)
        member.stats.queued += 1

    def collect(self, seconds: float) -> tuple[list[Result], list[Task]]:
        """Send what is queued, and wait at most `seconds` for results and for lost tasks."""
        for member in self._everyone():
            if member.unsent:
                member.channel.send(member.unsent)
                member.unsent = []
            events = selectors.EVENT_READ | selectors.EVENT_WRITE * member.channel.is_backed_up
            self._selector.modify(member.line.socket, events, member)
        results: list[Result] = []
        lost: list[Task] = []
        for key, _ in self._selector.select(seconds):
            try:
                key.data.channel.flush()
                for message in key.data.channel.receive():
                    results += self._hear(key.data, message)
            except EOFError:
                lost += self._bury(key.data)
        if (now := time.monotonic()) > self._checked_at + 1 or not self._members:
            lost += self._check(now)
        while self._unbegun:
            self.submit(*self._unbegun.pop())
        return results, lost

    def map(self, batches: Iterable[Any]) -> Iterator[Any]:
        """The setup's mapper on each batch, in order, with a bounded number under way."""
        numbered, done = enumerate(batches), dict[int, Any]()
        order, suspects, tried = deque[int](), deque[Task](), set[int]()
        while True:
            for number, batch in itertools.islice(
                numbered, max(0, BATCHES_A_WORKER * len(self) - len(order))
            ):
                order.append(number)
                self.submit(Task(number, Kind.MAP, payload=batch), Assignment())
            if not order:
                return
            if suspects and self.can_isolate:
                self.submit(suspects.popleft(), Assignment(), alone=True)
            results, lost = self.collect(0.2)
            done |= {result.id: result.payload for result in results}
            if any(task.id in tried for task in lost):
                raise TamisError("One of the inputs has killed two workers.")
            tried.update(task.id for task in lost)
            suspects += lost
            while order and order[0] in done:
                yield done.pop(order.popleft())

    def close(self) -> None:
        for member in self._everyone():
            self._end(member)
        self._selector.close()

    def _everyone(self) -> list[_Member]:
        return [*self._members.values(), *([self._isolated] if self._isolated else [])]

    def _for_suspect(self) -> _Member:
        """One not heard from since the last death may have died with it, and would frame a page."""
        member = self._isolated
        if member and (member.tasks or member.heard_at > self._buried_at):
            return member
        if member:
            self._end(member)
        return self._start()

    def _start(self) -> _Member:
        line = self._launcher.launch()
        member = _Member(line, Channel(line.socket), time.monotonic())
        member.channel.send(self._setup)
        self._selector.register(line.socket, selectors.EVENT_READ, member)
        self.workers.append(member.stats)
        return member

    def _hear(self, member: _Member, message: Machine | list[Result]) -> list[Result]:
        member.heard_at, stats = time.monotonic(), member.stats
        if isinstance(message, Machine):
            stats.machine, self._false_starts = message, 0
            if member is not self._isolated and stats not in self._candidates:
                self._candidates.append(stats)
            return []
        for result in message:
            task, assignment = member.tasks.pop(result.id)
            stats.queued -= 1
            if result.page or task.kind is Kind.MAP:  # Errands are too light to show speed.
                stats.time(result.work)
            if task.request:
                observe(stats, assignment, result)
        return message

    def _check(self, now: float) -> list[Task]:
        """End the workers that hang, and start those that are missing."""
        was_away, self._checked_at = now > self._checked_at + 5, now
        lost = []
        for member in self._everyone():
            patience = SILENT_SECONDS if member.stats.machine else STARTING_SECONDS
            if was_away:  # The silence was ours.
                member.heard_at = now
            elif now > member.heard_at + patience:
                lost += self._bury(member)
        for _ in range(self._launcher.wanted() - len(self._members)):
            member = self._start()
            self._members[member.stats] = member
        self._most_members = max(self._most_members, len(self._members))
        forgive(self._candidates)
        return lost

    def _bury(self, member: _Member) -> list[Task]:
        """The tasks lost with it. If it never started, they are not to blame and move on."""
        self._end(member)
        self._buried_at = time.monotonic()
        member.stats.is_gone, was_alone = True, member is self._isolated
        self._members.pop(member.stats, None)
        self._candidates = [stats for stats in self._candidates if not stats.is_gone]
        self._isolated = None if was_alone else self._isolated
        if member.stats.machine:
            return [task for task, _ in member.tasks.values()]
        self._false_starts += 1
        if self._false_starts >= FALSE_STARTS * self._most_members:
            raise TamisError(f"The workers do not start. {member.line.last_words}".strip())
        self._unbegun += [
            (task, assignment, was_alone) for task, assignment in member.tasks.values()
        ]
        return []

    def _end(self, member: _Member) -> None:
        with suppress(KeyError):
            self._selector.unregister(member.line.socket)
        member.line.socket.close()
        member.line.kill()
