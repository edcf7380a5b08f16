"""A lease: one address that is being dealt with, from being chosen to being recorded."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tamis.content.fingerprints import Fingerprint
from tamis.net.routes import split_route
from tamis.outcomes import Outcome
from tamis.store.pages import Origin
from tamis.workers.messages import Kind, Result

ATTEMPTS = 3
NO_RETRIES = ATTEMPTS - 1  # A lease that starts with this many attempts gets one request.


@dataclass(slots=True, eq=False)
class Lease:
    """`url` moves on with each redirect, and `chain` keeps the addresses before it.

    An errand serves the engine, as a request for robots.txt does, and is never recorded. A probe
    is an errand that asks whether a site is still there, and so may go while the site is paused.
    """

    url: str
    kind: Kind = Kind.PAGE
    origin: Origin = field(default_factory=Origin)
    slot: int = -1  # Its link's place in the frontier.
    lane: int = 0
    is_seed: bool = False
    guessed: bool = False  # Nobody typed its https, so http may be tried next.
    is_doubtful: bool = False
    is_errand: bool = False
    is_probe: bool = False
    with_contexts: bool = False  # Weigh the words around its page's links.
    stored: Fingerprint | None = None  # Of the copy that a refresh is checking.
    validators: list[str] = field(default_factory=list)
    payload: object = None  # The input of a task that makes no request.
    target: str = ""  # What to ask for, where a redirect spelled it otherwise than `url`.
    chain: list[str] = field(default_factory=list)
    is_diverted: bool = False  # Some redirect of it was a temporary one.
    is_retracted: bool = False
    address: str = ""
    attempts: int = 0
    deaths: int = 0

    def __post_init__(self) -> None:
        address, route = split_route(self.url)
        if route:  # The server knows nothing of an application's routes.
            self.target = address

    @property
    def first_url(self) -> str:
        return self.chain[0] if self.chain else self.url

    @property
    def moved_from(self) -> list[str]:
        """The addresses that redirect here. A round trip, as through a cookie gate, has none."""
        return self.chain[: self.chain.index(self.url)] if self.url in self.chain else self.chain

    @property
    def cost(self) -> int:
        """What each of its requests takes from the budget."""
        return self.kind not in (Kind.ROBOTS, Kind.LOOKUP, Kind.RENDER, Kind.MAP)


class Visit(NamedTuple):
    """A lease that has ended. If it ended at a redirect, `result.detail` is where that leads.

    One that `retracts` an outcome corrects an earlier visit, which is now known to have met a wall.
    """

    lease: Lease
    result: Result
    retracts: Outcome | None = None


def refusal(lease: Lease, outcome: Outcome, detail: str = "") -> Visit:
    return Visit(lease, Result(0, outcome, detail=detail))
