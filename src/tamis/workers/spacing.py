"""Keeping a site's delay when several of its requests are under way.

The coordinator lets them go a delay apart. But a worker that is busy, starting or cut off would get
them together, and make them together. So each waits here until the one before is known to have
begun, and for the delay after that.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from tamis.workers.messages import Task
from tamis.workers.placement import Assignment

Submission = tuple[Task, Assignment, bool]  # The last is whether it must run alone.


@dataclass(frozen=True)
class Begun:
    """A worker's word that it has connected for a task which `is_spaced`, and is sending it."""

    task: int


@dataclass
class _SiteQueue:
    waiting: deque[Submission] = field(default_factory=deque)
    free_at: float = 0.0


class Spacing:
    """This is pure: the time is passed in."""

    def __init__(self) -> None:
        self._sites: dict[Assignment, _SiteQueue] = {}
        self._unconfirmed: dict[int, Assignment] = {}
        self.alone = 0

    def hold(self, task: Task, assignment: Assignment, alone: bool) -> None:
        task.is_spaced = True
        self.alone += alone
        self._sites.setdefault(assignment, _SiteQueue()).waiting.append((task, assignment, alone))

    def confirm(self, task: int, now: float) -> None:
        """The task has begun by now, or never will."""
        if assignment := self._unconfirmed.pop(task, None):
            self._sites[assignment].free_at = now + assignment.delay

    def due(self, now: float) -> Iterator[Submission]:
        for assignment, site in list(self._sites.items()):
            if site.free_at > now:
                continue
            if not site.waiting:
                del self._sites[assignment]
                continue
            task, _, alone = submission = site.waiting.popleft()
            self._unconfirmed[task.id], site.free_at = assignment, float("inf")
            self.alone -= alone
            yield submission

    def next_due(self) -> float:
        return min((site.free_at for site in self._sites.values()), default=float("inf"))
