"""Which worker gets a site: the URL distribution model of Jaganathan and Karthikeyan.

Each worker scores from 0 to 1 on each criterion, and the best weighted sum wins. The weights come
from pairwise comparisons, by Saaty's Analytic Hierarchy Process.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import mul

import numpy as np

from tamis.arrays import Floats
from tamis.errors import UsageError
from tamis.outcomes import Outcome
from tamis.workers.messages import Machine, Result

CRITERIA = ("load", "latency", "cpu", "bandwidth", "affinity", "promise", "memory")
# Row against column: 1 is equal, 3 matters more, 5 much more, 9 overwhelmingly more.
DEFAULT_COMPARISONS = (
    (1, 4, 5, 7, 8, 8, 9),
    (1 / 4, 1, 2, 3, 4, 4, 5),
    (1 / 5, 1 / 2, 1, 2, 3, 3, 4),
    (1 / 7, 1 / 3, 1 / 2, 1, 2, 2, 3),
    (1 / 8, 1 / 4, 1 / 3, 1 / 2, 1, 1, 2),
    (1 / 8, 1 / 4, 1 / 3, 1 / 2, 1, 1, 2),
    (1 / 9, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 1 / 2, 1),
)
MOST_INCONSISTENCY = 0.10
MOVING_COST = 0.2
NEGLIGIBLE_SECONDS = 0.005
COOKIE_SECONDS = 0.1
COOKIE_TASKS = 10
SHORTLIST = 8
OUTLIER = 8
_RANDOM_INDEX = {3: 0.58, 4: 0.90, 5: 1.12, 6: 1.24, 7: 1.32}


def priorities(comparisons: Sequence[Sequence[float]]) -> tuple[Floats, float]:
    """The principal eigenvector, summing to 1, and the consistency ratio.

    CR = (largest eigenvalue - n) / (n - 1) / RI(n), where RI is the mean for random matrices.
    """
    size = len(comparisons)
    values, vectors = np.linalg.eig(np.array(comparisons, float))
    principal = values.real.argmax()
    weights = np.abs(vectors[:, principal].real)
    ratio = (values.real[principal] - size) / (size - 1) / _RANDOM_INDEX[size] if size > 2 else 0
    return weights / weights.sum(), max(0.0, float(ratio))


def weights_of(
    names: Sequence[str] = CRITERIA, comparisons: Sequence[Sequence[float]] = DEFAULT_COMPARISONS
) -> dict[str, float]:
    """The weight of every criterion. Those that are not compared weigh nothing."""
    weights, ratio = priorities(comparisons)
    if ratio >= MOST_INCONSISTENCY:
        raise UsageError(
            f"The comparisons contradict each other: their consistency ratio is {ratio:.2f}, and"
            f" must be under {MOST_INCONSISTENCY:.2f}. If A beats B and B beats C, A must beat C."
        )
    return dict.fromkeys(CRITERIA, 0.0) | dict(zip(names, weights.tolist(), strict=True))


@dataclass(eq=False)
class WorkerStats:
    """What has been measured of one worker."""

    machine: Machine | None = None
    is_gone: bool = False
    queued: int = 0
    timed: int = 0
    pages: int = 0
    bytes: int = 0
    seconds_a_task: float = 0.001
    bytes_a_second: float = 1e6
    topics: Counter[int] = field(default_factory=Counter)

    @property
    def wait(self) -> float:
        """Seconds until it would be done with one more task."""
        return (self.queued + 1) * self.seconds_a_task

    def time(self, seconds: float) -> None:
        """A plain mean at first, so that a slow worker shows at once, and then a moving one.

        One huge page, or a first one that imports a parser, counts for little.
        """
        self.timed += 1
        seconds = min(seconds, OUTLIER * self.seconds_a_task)
        self.seconds_a_task += max(0.05, 1 / (self.timed + 1)) * (seconds - self.seconds_a_task)


@dataclass(slots=True, eq=False)
class Assignment:
    """Where a site is, and what is known of it. It must `stay` for that many more tasks.

    One that `is_signed_in` never moves, since only its worker has the cookies that it has renewed.
    `delay` is the site's, if several of its requests may be under way at once.
    """

    stats: WorkerStats | None = None
    latencies: dict[WorkerStats, float] = field(default_factory=dict)
    topic: int = 0
    promise: float = 0.5
    has_cookie: bool = False
    stay: int = 0
    is_signed_in: bool = False
    delay: float = 0.0


def observe(stats: WorkerStats, assignment: Assignment, result: Result) -> None:
    """Learn from the answer to a request. A site stays put while a redirect tests a cookie."""
    response = result.response
    stats.bytes += response.size
    if result.page:
        stats.pages += 1
        stats.topics[assignment.topic] += 1
        speed = response.size / (response.seconds + 0.01)
        stats.bytes_a_second += 0.02 * (speed - stats.bytes_a_second)
        assignment.latencies[stats] = response.seconds
    if response.sets_cookie and not assignment.has_cookie:
        assignment.has_cookie, assignment.stay = True, COOKIE_TASKS
    elif assignment.has_cookie and result.outcome is Outcome.REDIRECTED:
        assignment.stay = max(assignment.stay, 2)


def reconsider_idle(workers: Sequence[WorkerStats]) -> None:
    """Move idle workers' times toward the best, or one that was slow once would get no tasks."""
    best = min((stats.seconds_a_task for stats in workers), default=0)
    for stats in workers:
        if not stats.queued:
            stats.seconds_a_task = (stats.seconds_a_task + best) / 2 if stats.timed else best


class Placement:
    """Looks at a few workers in turn, so its cost does not grow with the cluster."""

    def __init__(self, weights: dict[str, float]) -> None:
        self._weights = [weights[name] for name in CRITERIA]
        self._turn = 0

    def place(self, assignment: Assignment, workers: Sequence[WorkerStats]) -> WorkerStats:
        """A site stays put unless another worker is better by more than a move costs."""
        self._turn += 1
        start = self._turn % len(workers)
        if (current := assignment.stats) and not current.is_gone:
            best = self._reconsider(assignment, current, workers[start])
        else:
            shortlist = [workers[start - n] for n in range(min(SHORTLIST, len(workers)))]
            scores = self._scores(assignment, shortlist)
            best = shortlist[scores.index(max(scores))]
        if best is not current:
            assignment.stats, assignment.has_cookie, assignment.stay = best, False, 0
        return best

    def _reconsider(
        self, assignment: Assignment, current: WorkerStats, rival: WorkerStats
    ) -> WorkerStats:
        """Most sites set cookies, so cookies make a move rare and costly, but do not forbid it."""
        if assignment.is_signed_in:
            return current
        if assignment.stay:
            assignment.stay -= 1
            return current
        margin = COOKIE_SECONDS if assignment.has_cookie else NEGLIGIBLE_SECONDS
        if current.wait < 1.5 * rival.wait + margin:
            return current
        staying, moving = self._scores(assignment, (current, rival))
        return rival if moving > staying + MOVING_COST else current

    def _scores(self, assignment: Assignment, workers: Sequence[WorkerStats]) -> list[float]:
        known = assignment.latencies
        usual = sum(known.values()) / len(known) if known else 1.0
        merits = [
            (
                1 / stats.wait,
                1 / (known.get(stats, usual) + 0.01),
                1 / stats.seconds_a_task,
                stats.bytes_a_second,
                (stats.topics[assignment.topic] + 1) / (stats.pages + 1),
                stats.wait**-assignment.promise,  # A site that will grow needs a worker with room.
                min(stats.machine.memory, stats.machine.disk) + 1 if stats.machine else 1,
            )
            for stats in workers
        ]
        scales = [w / max(column) for w, *column in zip(self._weights, *merits, strict=True)]
        return [sum(map(mul, scales, merit, strict=True)) for merit in merits]
