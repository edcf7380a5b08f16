"""How a run is going, and how it ended."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

MOST_BLOCKED_SITES = 100
STRETCH = 50  # The last requests, by which a crawl is judged to have run dry.
DRY_SHARE = 0.04


class Stop(StrEnum):
    FINISHED = "nothing is left to fetch"
    BLOCKED = "what is left cannot be fetched now"
    OUTAGE = "an outage cut it off"
    BUDGET = "the budget is spent"
    TIME = "the time is up"
    INTERRUPTED = "it was interrupted"
    DISK = "the disk is nearly full"


def has_run_dry(stretch_requests: int, stretch_kept: int) -> bool:
    return stretch_requests >= STRETCH and stretch_kept <= DRY_SHARE * stretch_requests


def prospects(on_topic_left: int | None, is_partial: bool, is_dry: bool) -> Iterator[str]:
    """The estimate is rough, so it has two significant figures."""
    if on_topic_left is not None:
        about = f"About {int(float(f'{on_topic_left:.2g}')):,}" if on_topic_left else "Hardly any"
        among = "the best queued addresses" if is_partial else "the queued addresses"
        yield (
            f"{about} of {among} may be on topic"
            + ", and those may lead to more." * bool(on_topic_left)
            + "." * (not on_topic_left)
        )
    if is_dry:
        yield f"The last {STRETCH} requests found next to nothing. Stop here, or give new seeds."


@dataclass
class Report:
    """`outcomes` counts the addresses dealt with, and `skipped` the links that were not followed.

    `pending` is a lower bound when `more_pending` is true: the rest of the frontier is on disk.
    `blocked` says, for each site that turned the run away, what happened and what may cure it.
    `advice` says why a crawl kept little, and what to try. `manners` are those that are saved.
    `unjudged` counts the collection's pages that wait for a word model.
    `on_topic_left` estimates how many of the pending links lead to a topic. It rests on the last
    `stretch_requests`, of which `stretch_kept` gave a kept page.
    """

    run: int
    command: str
    budget: int
    requests: int = 0
    bytes: int = 0
    stored: int = 0
    kept: int = 0
    pending: int = 0
    more_pending: bool = False
    on_topic_left: int | None = None
    stretch_requests: int = 0
    stretch_kept: int = 0
    needs_script: int = 0
    unjudged: int = 0
    seconds: float = 0.0
    coordinator_seconds: float = 0.0
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    workers: list[dict[str, Any]] = field(default_factory=list)
    blocked: dict[str, str] = field(default_factory=dict)
    last_failure: str = ""
    stopped: Stop | None = None
    plugin_failures: int = 0
    advice: list[str] = field(default_factory=list)
    manners: dict[str, Any] = field(default_factory=dict)

    @property
    def pages_per_second(self) -> float:
        return self.requests / self.seconds if self.seconds else 0.0

    def block(self, site: str, why: str) -> None:
        if site in self.blocked or len(self.blocked) < MOST_BLOCKED_SITES:
            self.blocked[site] = why
