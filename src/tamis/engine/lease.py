"""A lease: one address that is being dealt with, from being chosen to being recorded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tamis.outcomes import Outcome
from tamis.store.pages import Origin
from tamis.workers.messages import Kind, Result


@dataclass(slots=True, eq=False)
class Lease:
    """`url` moves on with each redirect, and `chain` keeps the addresses before it.

    `target` is what to ask for, where a redirect spelled it otherwise than `url`.
    One that `is_invited` calls an API that the user named, so robots.txt has no say.
    One that `is_hurried` teaches the ranker nothing, and its links' contexts go unread.
    A lease with `then` is an errand: its result goes there and is not recorded. It follows any
    redirect, unless `may_go_to` says otherwise.
    """

    url: str
    kind: Kind = Kind.PAGE
    origin: Origin = field(default_factory=Origin)
    slot: int = -1
    lane: int = 0
    is_seed: bool = False
    guessed: bool = False
    is_doubtful: bool = False
    is_invited: bool = False
    is_hurried: bool = False
    validators: list[str] = field(default_factory=list)
    target: str = ""
    chain: list[str] = field(default_factory=list)
    address: str = ""
    attempts: int = 0
    deaths: int = 0
    may_go_to: Callable[[str], bool] | None = None
    then: Callable[[Result], None] | None = None

    @property
    def moved_from(self) -> list[str]:
        """The addresses that redirect here. A round trip, as through a cookie gate, has none."""
        return self.chain[: self.chain.index(self.url)] if self.url in self.chain else self.chain


class Visit(NamedTuple):
    """A lease that has ended. If it ended at a redirect, `result.detail` is where that leads."""

    lease: Lease
    result: Result


def refusal(lease: Lease, outcome: Outcome, detail: str = "") -> Visit:
    return Visit(lease, Result(0, outcome, detail=detail))
