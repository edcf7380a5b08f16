"""What orders a frontier. With no topic and no hunt for forms, the order is breadth-first."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.engine.lease import Lease
from tamis.frontier.queue import Frontier
from tamis.frontier.sources import Batch, Source
from tamis.outcomes import Outcome
from tamis.store.labels import Labeller

FEW_CANDIDATES = 10


class LinkScorer:
    """Scores are log odds, or on a like scale. Each of `lanes` gets a fair share of the budget."""

    saved_as = "Ranker"  # Collections hold what was learned under this name.
    lanes = 1
    width = 0
    is_selective = False
    has_odds = False  # Whether a score is the log odds that its link leads to a topic.
    can_be_sure = False  # Whether links with high scores are as good as each other.
    boldness = 1.0  # How many links may be taken before the last ones' results are known.

    def __init__(self) -> None:
        self.leads = deque[str](maxlen=1000)  # Sites that a search engine might be asked about.

    def sift(self, fresh: list[tuple[Lease, Source]]) -> None:
        """See fresh sources before their links are queued, and perhaps hold some back."""

    def trails(self, batch: Batch) -> Ints:
        """The `trail` of each link."""
        return np.zeros_like(batch.owner)

    def weigh(self, frontier: Frontier, batch: Batch, slots: Ints, places: Ints) -> None:
        """Add to the evidence of the links at `places`. `slots` has the slot of every link."""

    def score(self, frontier: Frontier, slots: Ints) -> tuple[Floats, Ints]:
        """Each link's score and lane."""
        links = frontier.links.take(slots)
        return -links["depth"] - 1e-12 * links["order"], np.zeros(len(slots), np.intp)

    def reconsider(self, frontier: Frontier, order: Ints, taken: int) -> Ints:
        """Look harder at the best links, when the budget is short. Gives those to score again."""
        return order[:0]

    def objection(self, frontier: Frontier, slot: int) -> Outcome | None:
        """Why a link that has come to the front should be dropped after all."""
        return None

    def choose(self, frontier: Frontier, slot: int) -> bytes | None:
        """A link has been taken. Gives the parts of its score, to keep with its page."""
        return None

    def learn(
        self, frontier: Frontier, lease: Lease, source: Source | None, new_links: int
    ) -> None:
        """See how a link turned out. `source` is None if it gave no page."""

    def is_running_low(self, frontier: Frontier) -> bool:
        return len(frontier) < FEW_CANDIDATES

    def replenish(self, frontier: Frontier) -> Iterator[Source]:
        """Stored pages whose links deserve another look."""
        return iter(())

    def setting(self, labeller: Labeller | None) -> str:
        """The name of the setting that holds what has been learned about these topics."""
        return f"{self.saved_as} {labeller.basis if labeller else ''}"

    def save(self) -> bytes:
        return b""

    def load(self, saved: bytes) -> None:
        """Go on from what `save` gave."""
