"""What passes between the coordinator and its workers, and the socket that carries it."""

import pickle
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from tamis.net.http import Request, Response
from tamis.outcomes import Outcome

if TYPE_CHECKING:
    from tamis.content.page import Page
    from tamis.content.selectors import Selectors
    from tamis.topics.prior import Prior


FormReader = Callable[[bytes, str, dict[str, str]], list[dict[str, Any]]]


class Kind(Enum):
    """What a task is. A resource is something that a rendered page loads."""

    LOOKUP = auto()
    ROBOTS = auto()
    PAGE = auto()
    LISTING = auto()
    RESOURCE = auto()
    API = auto()
    RENDER = auto()
    MAP = auto()


@dataclass
class Setup:
    """All that a worker knows. `mapper` serves `Kind.MAP`."""

    user_agent: str = "Tamis"
    timeout: float = 30.0
    prior: Prior | None = None
    thorough_language: bool = False
    form_reader: FormReader | None = None
    mapper: Callable[[Any], Any] | None = None
    selectors: Selectors | None = None


@dataclass(slots=True)
class Task:
    """`with_contexts` asks for the words around each of a page's links to be weighed.

    The worker tells the pool when it sends one that `is_spaced`.
    """

    id: int
    kind: Kind
    request: Request | None = None
    payload: Any = None
    with_contexts: bool = False
    is_spaced: bool = False


@dataclass(slots=True)
class Listing:
    """A sitemap's or feed's links, and when it says that each address changed, by key."""

    links: bytes
    modified: list[tuple[int, float]]


@dataclass(slots=True)
class Result:
    """`age` is the time since the request went out: the two machines' clocks need not agree.

    `work` is the seconds that the worker spent on the response.
    """

    id: int
    outcome: Outcome
    response: Response = field(default_factory=Response)
    detail: str = ""
    page: Page | None = None
    listing: Listing | None = None
    payload: Any = None
    size: int = 0
    compressed: bool = False
    is_rendered: bool = False
    age: float = 0.0
    work: float = 0.0


@dataclass(frozen=True)
class Machine:
    """A worker's first message. Memory and disk are the free bytes."""

    name: str
    cores: int
    memory: int
    disk: int


class Channel:
    """Whole messages over a socket, never blocking, so that neither end can jam the other."""

    def __init__(self, sock: socket.socket) -> None:
        self.socket = sock
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * 2**20)
        self._inbox, self._outbox = bytearray(), bytearray()

    @property
    def is_backed_up(self) -> bool:
        return bool(self._outbox)

    @property
    def unsent(self) -> int:
        return len(self._outbox)

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._outbox += len(data).to_bytes(8)
        self._outbox += data
        self.flush()

    def flush(self) -> None:
        try:
            while self._outbox:
                del self._outbox[: self.socket.send(self._outbox)]
        except BlockingIOError:
            pass
        except OSError:  # The other end has gone, which `receive` will report.
            self._outbox.clear()

    def receive(self) -> list[Any]:
        """The messages that have arrived. Raises EOFError when the other end has gone."""
        try:
            self._inbox += (data := self.socket.recv(2**20))
        except BlockingIOError:
            return []
        except OSError as error:
            raise EOFError from error
        if not data:
            raise EOFError
        messages = []
        while len(self._inbox) >= (end := 8 + int.from_bytes(self._inbox[:8])):
            with memoryview(self._inbox) as view:
                messages.append(pickle.loads(view[8:end]))
            del self._inbox[:end]
        return messages
