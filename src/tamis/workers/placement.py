"""Which worker gets a site: the URL distribution model of Jaganathan and Karthikeyan.

Each worker scores from 0 to 1 on each criterion, and the best weighted sum wins. The weights come
from pairwise comparisons, by Saaty's Analytic Hierarchy Process.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tamis.arrays import Floats
from tamis.errors import UsageError
from tamis.workers.messages import Machine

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
class Gauge:
    """What has been measured of one worker."""

    machine: Machine | None = None
    queued: int = 0
    pages: int = 0
    bytes: int = 0
    seconds_a_task: float = 0.001
    bytes_a_second: float = 1e6
    topics: Counter[int] = field(default_factory=Counter)

    @property
    def wait(self) -> float:
        """Seconds until it would be done with one more task."""
        return (self.queued + 1) * self.seconds_a_task


@dataclass(slots=True)
class Berth:
    """Where a site is, and what is known of it. A site that has set a cookie stays for good."""

    gauge: Gauge | None = None
    latencies: dict[Gauge, float] = field(default_factory=dict)
    topic: int = 0
    promise: float = 0.5
    pinned: bool = False


class Placement:
    def __init__(self, weights: dict[str, float]) -> None:
        self._weights = [weights[name] for name in CRITERIA]

    def place(self, berth: Berth, gauges: Sequence[Gauge]) -> Gauge:
        """A site stays put unless another worker is better by more than its connections are worth."""
        current = berth.gauge if berth.gauge in gauges else None
        least_wait = min(gauge.wait for gauge in gauges)
        if current and (berth.pinned or current.wait < 1.5 * least_wait + NEGLIGIBLE_SECONDS):
            return current
        scores = self._scores(berth, gauges)
        if current:
            scores[gauges.index(current)] += MOVING_COST
        berth.gauge = gauges[scores.index(max(scores))]
        return berth.gauge

    def _scores(self, berth: Berth, gauges: Sequence[Gauge]) -> list[float]:
        known = berth.latencies
        usual = sum(known.values()) / len(known) if known else 1.0
        merits = [
            (
                1 / gauge.wait,
                1 / (known.get(gauge, usual) + 0.01),
                1 / gauge.seconds_a_task,
                gauge.bytes_a_second,
                (gauge.topics[berth.topic] + 1) / (gauge.pages + 1),
                gauge.wait**-berth.promise,  # A site that will grow needs a worker with room.
                min(gauge.machine.memory, gauge.machine.disk) + 1 if gauge.machine else 1,
            )
            for gauge in gauges
        ]
        scales = [w / max(column) for w, *column in zip(self._weights, *merits, strict=True)]
        return [sum(map(float.__mul__, scales, map(float, merit))) for merit in merits]
